description: A place that is in no log is caught
inputs: {logs: logs}
files:
  logs/shop.out: |
    02:04:11 INFO order 1041 paid
    02:05:30 WARN mail server slow, retry 1 worked
    02:09:58 INFO order 1042 paid
    02:10:03 ERROR saving order 1043: no space left on device
    02:10:41 ERROR saving order 1044: no space left on device
    02:12:19 ERROR saving order 1045: no space left on device

replies:
  worker:
    - |
      ## Act now
      - `disk.log:1` | The disk has been full since 02:10, and 3 orders were not saved. Free space, and enter them again.
    - |
      ## Act now
      - `shop.out:6` | The disk has been full since 02:10, and 3 orders were not saved. Free space, and enter them again.

      ## Watch
      Nothing.

      ## Noise
      - `shop.out:2` | One mail was slow, and its retry worked.
  reviewer: "VERDICT: ok"

expect:
  steps: [scan, troubled: true, worker: gate failed, worker, reviewer, report]
  result: "[...]## Act now\n- `shop.out:6`[...]"
