#!/bin/sh
# Replaces the backup in $BACKUP with a copy of the data.
rm -rf "$BACKUP"/*
cp -R data "$BACKUP"
echo "The backup is done."
