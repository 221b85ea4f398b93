"""Arm's ML SDK for Vulkan."""
