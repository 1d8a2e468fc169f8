package openai

import (
	"github.com/tidwall/gjson"

	"rein/internal/meter"
)

// routersCost reads the dollars that OpenRouter adds to a reply's usage. It is zero if there is no such figure.
func routersCost(chunk []byte) meter.Money {
	usage := gjson.GetBytes(chunk, "usage")
	usd, _ := meter.ParseMoney(usage.Get("cost").Raw)
	if !usage.Get("is_byok").Bool() {
		return usd
	}
	// With the user's own key for the vendor, the router's figure is only its fee.
	vendors, err := meter.ParseMoney(usage.Get("cost_details.upstream_inference_cost").Raw)
	if err != nil {
		return 0
	}
	return usd + vendors
}
