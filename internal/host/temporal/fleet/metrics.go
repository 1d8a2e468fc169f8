package fleet

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"rein/internal/engine/protocol"
	"rein/internal/meter"
	"rein/internal/step"
)

// Metrics counts what a worker does.
type Metrics struct {
	set      *metrics.Set
	inFlight *metrics.Gauge
}

// NewMetrics starts the counts of a worker that does at most slots steps at once.
func NewMetrics(slots int) *Metrics {
	m := &Metrics{set: metrics.NewSet()}
	m.inFlight = m.set.NewGauge("rein_steps_in_flight", nil)
	m.set.NewGauge("rein_step_slots", nil).Set(float64(slots))
	m.set.NewFloatCounter("rein_spent_dollars_total")
	return m
}

func (m *Metrics) began() { m.inFlight.Inc() }

func (m *Metrics) ended(ending protocol.Ending, began time.Time) {
	m.inFlight.Dec()
	m.set.GetOrCreateCounter(fmt.Sprintf("rein_steps_total{outcome=%q}", ending)).Inc()
	m.set.GetOrCreatePrometheusHistogramExt("rein_step_seconds", []float64{0.1, 1, 10, 60, 300, 1800}).UpdateDuration(began)
}

func (m *Metrics) metered(link step.Link) step.Link { return &meteredLink{link, m.set} }

type meteredLink struct {
	step.Link
	set *metrics.Set
}

func (l *meteredLink) Settle(held meter.Amount, spent meter.Charge) {
	l.set.GetOrCreateFloatCounter("rein_spent_dollars_total").Add(float64(spent.USD) / float64(meter.Dollar))
	l.Link.Settle(held, spent)
}

// Handler serves /metrics in Prometheus's text format, and /healthz, which answers 503 if healthy returns an error.
func (m *Metrics) Handler(healthy func(context.Context) error) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		metrics.ExposeMetadata(true)
		m.set.WritePrometheus(w)
		metrics.WriteProcessMetrics(w)
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if err := healthy(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
