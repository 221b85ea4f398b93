"""Readers and writers of the files that suites and backends exchange."""
