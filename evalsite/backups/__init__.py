"""Backups that either database can read.

A backup is gzipped JSON Lines: a header that names the applied migrations, then for each table an object that
names its columns, followed by an array for each row, and last an end mark.
"""
