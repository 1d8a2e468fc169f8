package meter_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rein/internal/meter"
	"rein/internal/meter/metertest"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

const sonnet = "claude-sonnet-5-5"

func TestBuiltinPrices(t *testing.T) {
	t.Parallel()
	cached := meter.Usage{Input: 1000, CacheWrite: 200, CacheRead: 3000, Output: 50}
	thousand := meter.Usage{Input: 1000, Output: 1000}
	for _, c := range []struct {
		model, day string
		usage      meter.Usage
		usd        string
		unpriced   bool
	}{
		{sonnet, "2026-12-25", cached, "0.0033", false},
		{"Claude-Sonnet-5-5-20261001", "2026-12-25", cached, "0.0033", false},
		{sonnet + "[1m]", "2026-12-25", meter.Usage{CacheWrite1h: 1000, WebSearches: 2}, "0.024", false},
		{"claude-haiku-5-5", "2026-12-25", meter.Usage{Input: 100_000}, "0.01", false},
		{"claude-haiku-5-5", "2026-12-25", meter.Usage{Input: 100_000, CacheRead: 1}, "0.05000005", false},
		{"gemini-3.8-flash", "2026-12-31", thousand, "0.0045", false},
		{"gemini-3.8-flash", "2027-01-01", thousand, "0.009", false},
		{"gpt-5.6-terra", "2026-07-29", thousand, "0.06", true},
		{"unheard-of", "2026-12-25", thousand, "0.06", true},
		{"gpt-5.5-pro", "2026-12-25", thousand, "0.21", false},
		{"openai/gpt-6.1-sol", "2026-12-25", thousand, "0.012", false},
		{"anthropic/claude-sonnet-5.5", "2026-12-25", thousand, "0.012", false},
		{"us.anthropic.claude-haiku-4-5-20251001-v1:0", "2026-12-25", thousand, "0.006", false},
		{"claude-haiku-4-5@20251001", "2026-12-25", thousand, "0.006", false},
		{"openai/gpt-4o-2024-05-13", "2026-12-25", thousand, "0.02", false},
		{"claude-opus-5-5-fast", "2026-12-25", thousand, "0.06", true},
		{"", "2026-12-25", thousand, "0.06", true},
		{sonnet, "2026-12-25", meter.Usage{Input: -5, Output: 1 << 62}, "1000000", false},
	} {
		day, _ := time.Parse(time.DateOnly, c.day)
		if got := meter.BuiltinPrices().Price(c.model, c.usage, day); got.USD.Decimal() != c.usd || got.Unpriced != c.unpriced {
			t.Errorf("%s on %s: got %+v, want %s, unpriced %v", c.model, c.day, got, c.usd, c.unpriced)
		}
	}
}

const rates = "input: 3, cache_write_5m: 3.75, cache_write_1h: 6, cache_read: 0.3, output: 15"

func load(t *testing.T, table string) (*meter.Prices, error) {
	return meter.LoadPrices(filepath.Join(testkit.Folder(t, map[string]string{"prices.yaml": table}), "prices.yaml"))
}

func TestTheDocumentedTableLoads(t *testing.T) {
	t.Parallel()
	_, table, _ := strings.Cut(testkit.Read(t, testkit.Root(), "docs", "money.md"), "```yaml\n")
	table, _, _ = strings.Cut(table, "```")
	prices, err := load(t, "\uFEFF"+strings.ReplaceAll(table, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	day := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	if got := prices.Price("demo-latest", meter.Usage{Output: 1e6}, day); got.USD != 15*meter.Dollar || got.Unpriced {
		t.Errorf("by its other id: %+v", got)
	}
	if !prices.Price(sonnet, meter.Usage{}, day).Unpriced {
		t.Error("the built-in table was merged in")
	}
	if listed, other := prices.Media("demo-image", 5), prices.Media("other", 5); listed.USD.Decimal() != "0.04" || listed.Unpriced ||
		other.USD.Decimal() != "0.25" || !other.Unpriced {
		t.Errorf("media: %+v and %+v", listed, other)
	}
}

func TestBadTables(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		table string
		line  int
		says  string
	}{
		{"", 1, "no models"},
		{"models: {}\n---\nmodels: {}\n", 2, "more than one YAML document"},
		{"- a\n", 1, "keys with values"},
		{"models:\n  a: b: c\n", 2, "not valid YAML"},
		{"models:\n  a: {input: 1}\n", 2, "`cache_read` is missing"},
		{"models:\n\n  a: {" + strings.Replace(rates, "15", "-1", 1) + "}\n", 3, "not an amount"},
		{"models:\n  a: {" + rates + ", answer: 1}\n", 2, "unknown key"},
		{"models:\n  a: {" + rates + ", over: 5}\n", 2, "go together"},
		{"models:\n  a: {" + rates + ", from: soon}\n", 2, "not a date"},
		{"models:\n  a: {" + rates + ", changes: [{" + rates + "}]}\n", 2, "`from` date"},
		{"models:\n  a: {" + rates + "}\n  b: {" + rates + ", ids: [A]}\n", 3, "priced twice"},
		{"models:\n  a: {" + rates + "}\nmedia: {default: free}\n", 3, "not an amount"},
	} {
		_, err := load(t, c.table)
		if p, ok := errors.AsType[diag.Problem](err); !ok || p.Pos.Line != c.line || !strings.Contains(p.Message, c.says) {
			t.Errorf("%q: got %v, want %q on line %d", c.table, err, c.says, c.line)
		}
	}
}

func TestAReservationCoversItsWorstCase(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	for seed := range 500 {
		number := func(n, most int) int64 { return int64(rapid.IntRange(1, most).Example(seed*5 + n)) }
		account := metertest.New(t)
		account.Cap = meter.Amount{USD: meter.Money(number(0, 5000)) * meter.Dollar / 1000, Tokens: 1000 * number(1, 500)}
		model := []string{sonnet, "claude-haiku-5-5", "unheard-of"}[seed%3]
		worst := meter.Usage{CacheWrite: number(2, 200_000), Output: 50 * number(3, 2000)}
		m := account.Meter()
		held, err := m.Reserve(ctx, model, worst)
		if m.Used() != (err == nil) {
			t.Fatalf("seed %d: used is %v after %v", seed, m.Used(), err)
		}
		if err != nil {
			continue
		}
		if held.MaxOutput < min(worst.Output, meter.OutputFloor) || held.MaxOutput > worst.Output {
			t.Fatalf("seed %d: %+v for %+v", seed, held, worst)
		}
		held.Settle("", meter.Usage{CacheWrite: worst.CacheWrite, Output: held.MaxOutput})
		held.Release()
		if spent := account.Spent().Amount(); spent.USD > account.Cap.USD || spent.Tokens > account.Cap.Tokens {
			t.Fatalf("seed %d: spent %+v of %+v", seed, spent, account.Cap)
		}
	}
}

func TestMediaIsReservedAtItsFlatPrice(t *testing.T) {
	t.Parallel()
	account := metertest.New(t)
	account.Cap.USD = meter.Dollar * 3 / 4
	held, err := account.Meter().ReserveMedia(t.Context(), "painter", 0)
	if err != nil {
		t.Fatal(err)
	}
	held.SettleInFull()
	if spent := account.Spent(); spent.USD != meter.DefaultMediaPrice || !spent.Unpriced {
		t.Errorf("spent %+v", spent)
	}
	if _, err := account.Meter().ReserveMedia(t.Context(), "painter", 0); !errors.Is(err, meter.ErrOverBudget) {
		t.Errorf("a second call got %v", err)
	}
}

func TestMoneyIsShownToFourPlaces(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"$2": "$2.00", "0.00335": "$0.0034", "1e-9": "<$0.0001", "0": "$0.00"} {
		if got, err := meter.ParseMoney(text); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}
