# List prices in US dollars. To change them, copy this file to prices.yaml in your
# project, or name your copy in PRICES. docs/money.md describes the format.
source: >-
  The figures of @pydantic/genai-prices 0.1.13 (MIT, published 2026-10-15), not checked against the
  vendors' pages. claude-fable-5-2 is worked out from the costs that claude 2.1.328 reports.
checked: 2026-12-25
web_search_per_1000: 10

# Per million tokens. Where a vendor has no rate for writing to its cache, that is the input rate.
models:
  claude-fable-5-2:
    input: 8
    cache_write_5m: 10
    cache_write_1h: 16
    cache_read: 0.2
    output: 40
  claude-fable-5-1:
    input: 10
    cache_write_5m: 12.5
    cache_write_1h: 20
    cache_read: 0.25
    output: 50
  claude-opus-5-5:
    input: 4
    cache_write_5m: 5
    cache_write_1h: 8
    cache_read: 0.2
    output: 20
  claude-sonnet-5-5:
    input: 2
    cache_write_5m: 2.5
    cache_write_1h: 4
    cache_read: 0.1
    output: 10
  claude-haiku-5-5:
    input: 0.1
    cache_write_5m: 0.125
    cache_write_1h: 0.2
    cache_read: 0.01
    output: 0.5
    over: 100000
    above: {input: 0.5, cache_write_5m: 0.625, cache_write_1h: 1, cache_read: 0.05, output: 2.5}
  claude-haiku-4-5:
    input: 1
    cache_write_5m: 1.25
    cache_write_1h: 2
    cache_read: 0.1
    output: 5
  gpt-6-astra:
    input: 10
    cache_write_5m: 12.5
    cache_write_1h: 12.5
    cache_read: 1
    output: 50
    over: 272000
    above: {input: 20, cache_write_5m: 25, cache_write_1h: 25, cache_read: 2, output: 75}
  gpt-6.1-sol:
    input: 2
    cache_write_5m: 2.5
    cache_write_1h: 2.5
    cache_read: 0.1
    output: 10
    over: 272000
    above: {input: 4, cache_write_5m: 5, cache_write_1h: 5, cache_read: 0.2, output: 15}
  gpt-6-luna:
    input: 0.1
    cache_write_5m: 0.125
    cache_write_1h: 0.125
    cache_read: 0.01
    output: 0.5
    over: 272000
    above: {input: 0.2, cache_write_5m: 0.25, cache_write_1h: 0.25, cache_read: 0.02, output: 0.75}
  gpt-5.6-terra:
    from: 2026-07-30
    input: 2
    cache_write_5m: 2.5
    cache_write_1h: 2.5
    cache_read: 0.2
    output: 12
    over: 272000
    above: {input: 4, cache_write_5m: 5, cache_write_1h: 5, cache_read: 0.4, output: 18}
  gpt-5.5:
    input: 5
    cache_write_5m: 5
    cache_write_1h: 5
    cache_read: 0.5
    output: 30
    over: 272000
    above: {input: 10, cache_write_5m: 10, cache_write_1h: 10, cache_read: 1, output: 45}
  gemini-4-argon:
    input: 2
    cache_write_5m: 2
    cache_write_1h: 2
    cache_read: 0.1
    output: 10
    changes:
      - {from: 2026-12-01, input: 4, cache_write_5m: 4, cache_write_1h: 4, cache_read: 0.2, output: 20}
  gemini-3.8-flash:
    input: 0.75
    cache_write_5m: 0.75
    cache_write_1h: 0.75
    cache_read: 0.075
    output: 3.75
    changes:
      - {from: 2027-01-01, input: 1.5, cache_write_5m: 1.5, cache_write_1h: 1.5, cache_read: 0.15, output: 7.5}
  gemini-3.5-flash-lite:
    input: 0.3
    cache_write_5m: 0.3
    cache_write_1h: 0.3
    cache_read: 0.03
    output: 2.5

# Per call, or per second of video. The default is a stand-in for a model that is not listed, not a vendor's price.
# Runway's are from a copy of its pricing page, each at its dearest setting. The figure in its reply replaces them.
media:
  default: 0.50
  models:
    gen4.5: {per_second: 0.12}
    veo3.1: {per_second: 0.40}
    veo3.1_fast: {per_second: 0.15}
    seedance2: {per_second: 1.50}
    seedance2_fast: {per_second: 0.29}
    seedance2_mini: {per_second: 0.16}
    hailuo3: {per_second: 0.15}
    grok_imagine_1_5: {per_second: 0.29}
    happyhorse_1_0: {per_second: 0.30}
    gemini_omni_flash: {per_second: 0.10}
