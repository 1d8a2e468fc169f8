# List prices in US dollars. To change them, copy this file to prices.yaml in your
# project, or name your copy in PRICES. docs/money.md describes the format.
source: >-
  The figures of litellm 1.115.1 and @pydantic/genai-prices 0.1.13 (both MIT), the dearer where they differ, not checked
  against the vendors' pages. claude-opus-5-6 and claude-sonnet-5-6 agree with the costs that claude 2.1.358 reports.
checked: 2026-12-30
web_search_per_1000: 10

# A stand-in, not a vendor's price: for a model that is not listed, where rein holds no real bill to the cap.
unlisted: {input: 10, cache_write_5m: 12.5, cache_write_1h: 20, cache_read: 1, output: 50,
  over: 272000, above: {input: 20, cache_write_5m: 25, cache_write_1h: 25, cache_read: 2, output: 75}}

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

  claude-opus-5-6: {input: 4, cache_write_5m: 5, cache_write_1h: 8, cache_read: 0.2, output: 20}
  claude-sonnet-5-6: {input: 2, cache_write_5m: 2.5, cache_write_1h: 4, cache_read: 0.1, output: 10}
  claude-fable-5: {input: 10, cache_write_5m: 12.5, cache_write_1h: 20, cache_read: 1, output: 50}
  claude-mythos-5-2: {input: 8, cache_write_5m: 10, cache_write_1h: 16, cache_read: 0.2, output: 40}
  claude-mythos-5-1: {input: 10, cache_write_5m: 12.5, cache_write_1h: 20, cache_read: 0.25, output: 50}
  claude-mythos-5: {input: 10, cache_write_5m: 12.5, cache_write_1h: 20, cache_read: 1, output: 50}
  claude-opus-5: {input: 5, cache_write_5m: 6.25, cache_write_1h: 10, cache_read: 0.5, output: 25}
  claude-opus-4-8: {input: 5, cache_write_5m: 6.25, cache_write_1h: 10, cache_read: 0.5, output: 25}
  claude-opus-4-7: {input: 5, cache_write_5m: 6.25, cache_write_1h: 10, cache_read: 0.5, output: 25}
  claude-opus-4-6: {input: 5, cache_write_5m: 6.25, cache_write_1h: 10, cache_read: 0.5, output: 25}
  claude-opus-4-5: {input: 5, cache_write_5m: 6.25, cache_write_1h: 10, cache_read: 0.5, output: 25}
  claude-sonnet-5: {input: 2, cache_write_5m: 2.5, cache_write_1h: 4, cache_read: 0.2, output: 10}
  claude-sonnet-4-6: {input: 3, cache_write_5m: 3.75, cache_write_1h: 6, cache_read: 0.3, output: 15}
  claude-sonnet-4-5: {input: 3, cache_write_5m: 3.75, cache_write_1h: 6, cache_read: 0.3, output: 15,
    over: 200000, above: {input: 6, cache_write_5m: 7.5, cache_write_1h: 12, cache_read: 0.6, output: 22.5}}
  claude-opus-4-1: {input: 15, cache_write_5m: 18.75, cache_write_1h: 30, cache_read: 1.5, output: 75}

  gpt-6.3-astra: {input: 8, cache_write_5m: 10, cache_write_1h: 10, cache_read: 0.4, output: 40,
    over: 272000, above: {input: 16, cache_write_5m: 20, cache_write_1h: 20, cache_read: 0.8, output: 60}}
  gpt-6.2-astra: {input: 8, cache_write_5m: 10, cache_write_1h: 10, cache_read: 0.4, output: 40,
    over: 272000, above: {input: 16, cache_write_5m: 20, cache_write_1h: 20, cache_read: 0.8, output: 60}}
  gpt-6.2-sol: {input: 2, cache_write_5m: 2.5, cache_write_1h: 2.5, cache_read: 0.1, output: 10,
    over: 272000, above: {input: 4, cache_write_5m: 5, cache_write_1h: 5, cache_read: 0.2, output: 15}}
  gpt-6.1-terra: {input: 1, cache_write_5m: 1.25, cache_write_1h: 1.25, cache_read: 0.05, output: 5,
    over: 272000, above: {input: 2, cache_write_5m: 2.5, cache_write_1h: 2.5, cache_read: 0.1, output: 7.5}}
  gpt-6-sol: {input: 2, cache_write_5m: 2.5, cache_write_1h: 2.5, cache_read: 0.2, output: 10,
    over: 272000, above: {input: 4, cache_write_5m: 5, cache_write_1h: 5, cache_read: 0.4, output: 15}}
  gpt-6-cyber: {input: 20, cache_write_5m: 25, cache_write_1h: 25, cache_read: 2, output: 100,
    over: 272000, above: {input: 40, cache_write_5m: 50, cache_write_1h: 50, cache_read: 4, output: 150}}
  gpt-5.6-sol: {input: 5, cache_write_5m: 6.25, cache_write_1h: 6.25, cache_read: 0.5, output: 30,
    over: 272000, above: {input: 10, cache_write_5m: 12.5, cache_write_1h: 12.5, cache_read: 1, output: 45}}
  gpt-5.6-luna: {input: 0.2, cache_write_5m: 0.25, cache_write_1h: 0.25, cache_read: 0.02, output: 1.2,
    over: 272000, above: {input: 0.4, cache_write_5m: 0.5, cache_write_1h: 0.5, cache_read: 0.04, output: 1.8}}
  gpt-5.6-cyber: {input: 12.5, cache_write_5m: 15.625, cache_write_1h: 15.625, cache_read: 1.25, output: 75,
    over: 272000, above: {input: 25, cache_write_5m: 31.25, cache_write_1h: 31.25, cache_read: 2.5, output: 112.5}}
  gpt-daybreak-blue-latest: {input: 5, cache_write_5m: 6.25, cache_write_1h: 6.25, cache_read: 0.5, output: 30,
    over: 272000, above: {input: 10, cache_write_5m: 12.5, cache_write_1h: 12.5, cache_read: 1, output: 45}}
  gpt-daybreak-red-latest: {input: 12.5, cache_write_5m: 15.625, cache_write_1h: 15.625, cache_read: 1.25, output: 75,
    over: 272000, above: {input: 25, cache_write_5m: 31.25, cache_write_1h: 31.25, cache_read: 2.5, output: 112.5}}
  gpt-5.5-pro: {input: 30, cache_write_5m: 30, cache_write_1h: 30, cache_read: 30, output: 180,
    over: 272000, above: {input: 60, cache_write_5m: 60, cache_write_1h: 60, cache_read: 60, output: 270}}
  gpt-5.4: {input: 2.5, cache_write_5m: 2.5, cache_write_1h: 2.5, cache_read: 0.25, output: 15,
    over: 272000, above: {input: 5, cache_write_5m: 5, cache_write_1h: 5, cache_read: 0.5, output: 22.5}}
  gpt-5.4-pro: {input: 30, cache_write_5m: 30, cache_write_1h: 30, cache_read: 30, output: 180,
    over: 272000, above: {input: 60, cache_write_5m: 60, cache_write_1h: 60, cache_read: 60, output: 270}}
  gpt-5.4-mini: {input: 0.75, cache_write_5m: 0.75, cache_write_1h: 0.75, cache_read: 0.075, output: 4.5}
  gpt-5.4-nano: {input: 0.2, cache_write_5m: 0.2, cache_write_1h: 0.2, cache_read: 0.02, output: 1.25}
  gpt-5.3-codex: {input: 1.75, cache_write_5m: 1.75, cache_write_1h: 1.75, cache_read: 0.175, output: 14}
  gpt-5.2: {input: 1.75, cache_write_5m: 1.75, cache_write_1h: 1.75, cache_read: 0.175, output: 14}
  gpt-5.2-pro: {input: 21, cache_write_5m: 21, cache_write_1h: 21, cache_read: 21, output: 168}
  gpt-5.1: {input: 1.25, cache_write_5m: 1.25, cache_write_1h: 1.25, cache_read: 0.125, output: 10}
  gpt-5: {input: 1.25, cache_write_5m: 1.25, cache_write_1h: 1.25, cache_read: 0.125, output: 10}
  gpt-5-pro: {input: 15, cache_write_5m: 15, cache_write_1h: 15, cache_read: 15, output: 120}
  gpt-5-mini: {input: 0.25, cache_write_5m: 0.25, cache_write_1h: 0.25, cache_read: 0.025, output: 2}
  gpt-5-nano: {input: 0.05, cache_write_5m: 0.05, cache_write_1h: 0.05, cache_read: 0.005, output: 0.4}
  gpt-4.1: {input: 2, cache_write_5m: 2, cache_write_1h: 2, cache_read: 0.5, output: 8}
  gpt-4.1-mini: {input: 0.4, cache_write_5m: 0.4, cache_write_1h: 0.4, cache_read: 0.1, output: 1.6}
  gpt-4o: {input: 2.5, cache_write_5m: 2.5, cache_write_1h: 2.5, cache_read: 1.25, output: 10}
  gpt-4o-2024-05-13: {input: 5, cache_write_5m: 5, cache_write_1h: 5, cache_read: 5, output: 15}
  gpt-4o-mini: {input: 0.15, cache_write_5m: 0.15, cache_write_1h: 0.15, cache_read: 0.075, output: 0.6}

  gemini-4-carbon: {input: 4, cache_write_5m: 4, cache_write_1h: 4, cache_read: 0.2, output: 20}
  gemini-4-neon: {input: 3, cache_write_5m: 3, cache_write_1h: 3, cache_read: 0.15, output: 15}
  gemini-4-hydrogen: {input: 1.5, cache_write_5m: 1.5, cache_write_1h: 1.5, cache_read: 0.075, output: 7.5}
  gemini-3.7-flash: {input: 0.75, cache_write_5m: 0.75, cache_write_1h: 0.75, cache_read: 0.075, output: 3.75,
    changes: [{from: 2027-01-01, input: 1.5, cache_write_5m: 1.5, cache_write_1h: 1.5, cache_read: 0.15, output: 7.5}]}
  gemini-3.6-flash: {input: 0.75, cache_write_5m: 0.75, cache_write_1h: 0.75, cache_read: 0.075, output: 3.75,
    changes: [{from: 2027-01-01, input: 1.5, cache_write_5m: 1.5, cache_write_1h: 1.5, cache_read: 0.15, output: 7.5}]}
  gemini-3.5-flash: {input: 1.5, cache_write_5m: 1.5, cache_write_1h: 1.5, cache_read: 0.15, output: 9}
  gemini-3.1-pro-preview: {input: 2, cache_write_5m: 2, cache_write_1h: 2, cache_read: 0.2, output: 12,
    over: 200000, above: {input: 4, cache_write_5m: 4, cache_write_1h: 4, cache_read: 0.4, output: 18},
    ids: [gemini-3.1-pro-preview-customtools, gemini-3-pro-preview]}
  gemini-3.1-flash-lite: {input: 0.25, cache_write_5m: 0.25, cache_write_1h: 0.25, cache_read: 0.025, output: 1.5,
    ids: [gemini-3.1-flash-lite-preview]}
  gemini-3-flash-preview: {input: 0.5, cache_write_5m: 0.5, cache_write_1h: 0.5, cache_read: 0.05, output: 3}
  gemini-2.5-pro: {input: 1.25, cache_write_5m: 1.25, cache_write_1h: 1.25, cache_read: 0.125, output: 10,
    over: 200000, above: {input: 2.5, cache_write_5m: 2.5, cache_write_1h: 2.5, cache_read: 0.25, output: 15}}
  gemini-2.5-flash: {input: 0.3, cache_write_5m: 0.3, cache_write_1h: 0.3, cache_read: 0.03, output: 2.5}
  gemini-2.5-flash-lite: {input: 0.1, cache_write_5m: 0.1, cache_write_1h: 0.1, cache_read: 0.01, output: 0.4}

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
