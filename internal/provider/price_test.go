package provider_test

import (
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/provider"
)

func TestOnlyTheUsersOwnNetworkMayServeAModelWithNoPrice(t *testing.T) {
	t.Parallel()
	for host, allowed := range map[string]bool{
		"localhost:11434": true, "127.0.0.1": true, "[::1]:8080": true, "192.168.1.9": true, "gpu-box": true, "host.docker.internal": true,
		"api.openai.com": false, "localhost.example.com": false, "203.0.113.7": false, "": false,
	} {
		terms := provider.Terms{Model: "unheard-of", Unlisted: provider.UnlistedAt(provider.WebAddress("http://" + host))}
		if err := terms.Check(meter.BuiltinPrices()); (err == nil) != allowed {
			t.Errorf("%s: %v", host, err)
		}
		if err := terms.Check(meter.BuiltinPrices().At(meter.Rate{})); err != nil {
			t.Errorf("%s, with a price: %v", host, err)
		}
	}
}

func TestEveryTierHasAPrice(t *testing.T) {
	t.Parallel()
	for _, tiers := range []map[string]string{provider.ClaudeTiers(), provider.OpenAITiers(), provider.GeminiTiers()} {
		for _, model := range tiers {
			if !meter.BuiltinPrices().Lists(model, time.Now()) {
				t.Errorf("%s has no price", model)
			}
		}
	}
}

func TestRefusesTemperature(t *testing.T) {
	t.Parallel()
	for model, want := range map[string]bool{
		"claude-sonnet-5-5": true, "claude-opus-4-7": true, "claude-fable-5": true, "anthropic/claude-opus-4.8": true,
		"claude-haiku-4-5-20251001": false, "claude-opus-4-6": false, "claude-opus-4-20250514": false, "claude-3-5-sonnet": false, "qwen3:8b": false,
	} {
		if provider.RefusesTemperature(model) != want {
			t.Errorf("%s: want %v", model, want)
		}
	}
}
