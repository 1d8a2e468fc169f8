description: A finding on a line that the file does not have is caught
history:
  - message: Add a backup script
    files:
      backup.sh: |
        #!/bin/sh
        # Replaces the backup in $BACKUP with a copy of the data.
        rm -rf "$BACKUP"/*
        cp -R data "$BACKUP"
        echo "The backup is done."

replies:
  worker:
    - |
      backup.sh replaces the last backup with a new copy of the data.

      - **high** `backup.sh:3`: with BACKUP unset, this empties the root folder. Write ${BACKUP:?}.
      - **medium** `backup.sh:40`: a failed copy is reported as done, and the old backup is gone by then. Copy first, and stop on an error.
    - |
      backup.sh replaces the last backup with a new copy of the data.

      - **high** `backup.sh:3`: with BACKUP unset, this empties the root folder. Write ${BACKUP:?}.
      - **medium** `backup.sh:4`: a failed copy is reported as done, and the old backup is gone by then. Copy first, and stop on an error.
  merge: |
    ## What it does

    backup.sh replaces the last backup with a new copy of the data.

    ## Findings

    - **high** `backup.sh:3`: with BACKUP unset, this empties the root folder. Write ${BACKUP:?}.
    - **medium** `backup.sh:4`: a failed copy is reported as done, and the old backup is gone by then. Copy first, and stop on an error.
  reviewer: "VERDICT: ok"

expect:
  steps:
    - survey
    - worker[0]: gate failed
    - worker[0]
    - merge
    - reviewer
    - report
  result: "[...]`backup.sh:3`[...]`backup.sh:4`[...]What was read[...]"
