"""VeriSilicon's TIM-VX."""
