package settings

import (
	"path/filepath"

	"rein/internal/meter"
	"rein/internal/settings/trust"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

// findPrices lets PRICES override the files, and takes prices.yaml if nothing names a table.
// An application may have either for its own use, so the project's count only if they are a price table.
func (r *reader) findPrices(options Options) {
	s := r.settings
	adopt := func(file, what, table string) {
		request := trust.Request{Pos: diag.Pos{File: file}, What: what, Effect: trust.Spends, Value: filepath.Base(table), Content: digestOf(table)}
		if r.ask(request) {
			s.prices = table
		}
	}
	v, dirs := s.variables["PRICES"], options.projectDirs()
	named := paths.From(s.startDir, expandHome(v.value, s.home))
	switch {
	case v.value != "" && v.file == "":
		s.prices = named
	case v.value != "" && isPriceTable(named):
		adopt(v.file, "PRICES", named)
	case s.prices == "" && len(dirs) > 0:
		if usual := filepath.Join(dirs[0], "prices.yaml"); isPriceTable(usual) {
			adopt(usual, "the price table", usual)
		}
	}
}

var (
	tableKeys = plain.Pattern(`\b(cache_write_(5m|1h)|web_search_per_1000)\b`)
	tableTop  = plain.Pattern(`\b(models|media)"?\s*:`)
)

// isPriceTable also knows a table with a mistake in it, by the keys that nothing else has.
func isPriceTable(path string) bool {
	file, err := textfile.Read(path)
	if err != nil {
		return false
	}
	_, err = meter.LoadPrices(path)
	return tableKeys().MatchString(file.Text) || err == nil && tableTop().MatchString(file.Text)
}

// Prices reads the price table in force.
func (s *Settings) Prices() (*meter.Prices, error) {
	prices, err := s.priceTable()
	if err == nil && s.Media.Price > 0 {
		prices = prices.WithMediaDefault(s.Media.Price)
	}
	return prices, err
}

// CheckPrices says why Prices would fail.
func (s *Settings) CheckPrices() diag.List {
	if s.prices == "" {
		return nil
	}
	if _, err := s.priceTable(); err != nil {
		return diag.List{diag.Unreadable(diag.Pos{File: s.prices}, s.prices, err)}
	}
	return nil
}

func (s *Settings) priceTable() (*meter.Prices, error) {
	if s.prices == "" {
		return meter.BuiltinPrices(), nil
	}
	return meter.LoadPrices(s.prices)
}
