package openai

import (
	"testing"

	"rein/internal/meter"
	"rein/internal/meter/metertest"
	"rein/internal/provider/wire"
)

func TestARoutersOwnFigureIsCharged(t *testing.T) {
	t.Parallel()
	for more, want := range map[string]string{
		`"cost": 0.95`: "0.95",
		`"cost": 0.05, "is_byok": true, "cost_details": {"upstream_inference_cost": 1}`: "1.05",
		`"cost": 0.05, "is_byok": true`: "0.012",
		`"cost": 0`:                     "0.012",
		`"cost": {"total_cost": 1}`:     "0.012",
	} {
		account := metertest.New(t)
		held, _ := account.Meter().Reserve(t.Context(), "openai/gpt-6.1-sol", meter.Usage{Input: 1000, Output: 1000})
		var tally wire.Tally
		_, err := DecodeChat(&tally, []byte(`{"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 1000, `+more+`}}`))
		if tally.Settle(held, meter.Usage{}); err != nil || account.Spent().USD.Decimal() != want {
			t.Errorf("%s: charged %+v, %v", more, account.Spent(), err)
		}
	}
}
