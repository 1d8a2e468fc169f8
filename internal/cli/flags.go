package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"rein/internal/run"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rein/internal/meter"
)

func maxCostFlag(cmd *cobra.Command, into *meter.Money) {
	capFlag(cmd.Flags(), "max-cost", "cap the whole run at `USD` dollars", into)
}

func capFlag(flags *pflag.FlagSet, name, usage string, into *meter.Money) {
	flags.Func(name, usage, func(text string) (err error) {
		*into, err = meter.ParseCap(text)
		return err
	})
}

// choiceFlags adds the flags that choose who does a flow's work, and where.
func (c *CLI) choiceFlags(cmd *cobra.Command, into *run.Choices) {
	cmd.Flags().StringVar(&into.Workdir, "workdir", "", "work in `DIR` (default: the current folder)")
	completeFlag(cmd, "workdir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	c.providerFlags(cmd, into)
}

func (c *CLI) providerFlags(cmd *cobra.Command, into *run.Choices) {
	flags := cmd.Flags()
	flags.StringVar(&into.Provider, "provider", "", "have `NAME` answer every agent step; fake rehearses")
	flags.StringVar(&into.Replies, "replies", "", "have the fake provider play `FILE`")
	flags.StringArrayVar(&into.ModelFor, "model-for", nil, "give a role or step a tier or model, as `ROLE=MODEL` (repeatable)")
	completeFlag(cmd, "provider", c.completing(c.providerNames))
}

// age is a flag such as 30d or 12h. A bare number is days.
type age struct {
	time.Duration
	text string
}

const day = 24 * time.Hour

func (a *age) Type() string   { return "age" }
func (a *age) String() string { return a.text }

func (a *age) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if days, notDays := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 64); notDays == nil {
		duration, err = time.Duration(min(days, uint64(math.MaxInt64/day)))*day, nil
	}
	if err != nil || duration < 0 {
		return errors.New("give days or hours, such as 30d or 12h")
	}
	a.Duration, a.text = duration, text
	return nil
}

func parseInputs(pairs []string) (map[string]string, error) {
	inputs := map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("--input %q is not NAME=VALUE", pair)
		}
		if earlier, given := inputs[name]; given && earlier != value {
			return nil, fmt.Errorf("--input gives %s two values; keep one", name)
		}
		inputs[name] = value
	}
	return inputs, nil
}
