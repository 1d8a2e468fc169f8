// Package meter prices model calls in exact money and keeps each one inside
// the allowance that the engine granted for it.
package meter

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// Money is US dollars in units of 10^-12, so that one token at any published
// rate is a whole number. It holds up to nine million dollars.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 1_000_000_000_000

// MaxMoney is the largest amount that ParseMoney accepts. It leaves room to add
// amounts without overflow.
const MaxMoney = 1_000_000 * Dollar

var decimal = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$`)

// ParseMoney reads a number of dollars such as 1.50 or $2.
func ParseMoney(text string) (Money, error) {
	digits := strings.TrimPrefix(strings.TrimSpace(text), "$")
	if !decimal.MatchString(digits) {
		return 0, fmt.Errorf("%q is not an amount of dollars, such as 1.50", text)
	}
	dollars, _ := new(big.Rat).SetString(digits)
	units := dollars.Mul(dollars, big.NewRat(int64(Dollar), 1))
	units.Add(units, big.NewRat(1, 2))
	whole := new(big.Int).Quo(units.Num(), units.Denom())
	if !whole.IsInt64() || Money(whole.Int64()) > MaxMoney {
		return 0, fmt.Errorf("%s is more than %s, the largest amount that rein counts", text, MaxMoney)
	}
	return Money(whole.Int64()), nil
}

// ParseCap reads a limit on spending. It rejects zero, because a zero cap means that none was set.
func ParseCap(text string) (Money, error) {
	limit, err := ParseMoney(text)
	if err == nil && limit == 0 {
		return 0, errors.New("a cap must be more than 0")
	}
	return limit, err
}

// Decimal returns the exact number of dollars, without a currency symbol.
func (m Money) Decimal() string {
	exact := big.NewRat(int64(m), int64(Dollar)).FloatString(12)
	return strings.TrimSuffix(strings.TrimRight(exact, "0"), ".")
}

// String rounds half up to four decimal places. A positive amount that would round to zero is shown as "<$0.0001".
func (m Money) String() string {
	rounded := big.NewRat(int64(m), int64(Dollar)).FloatString(4)
	if m > 0 && rounded == "0.0000" {
		return "<$0.0001"
	}
	return "$" + strings.TrimSuffix(rounded, "00")
}

// MarshalJSON writes the exact number of dollars.
func (m Money) MarshalJSON() ([]byte, error) { return []byte(m.Decimal()), nil }

// UnmarshalJSON reads a number of dollars.
func (m *Money) UnmarshalJSON(data []byte) (err error) {
	*m, err = ParseMoney(strings.Trim(string(data), `"`))
	return err
}
