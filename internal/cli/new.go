package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"rein/internal/app/builder"
	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/engine"
)

func (c *CLI) newCommand() *cobra.Command {
	var design builder.Design
	var catalog string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Start a flow of your own",
		Long: "Write a small flow to start from in ./flows/NAME, or under --flows. Nothing is overwritten.\n" +
			"With --describe, a model designs the flow, which is written only if it passes `rein check`.\n" +
			"A NAME that ends in .flw is the path of a file to design for Tlamatini's canvas.",
		Example:           `  rein new triage --describe "Label each open bug, and ask me before closing any"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			design.Name = args[0]
			created, err := c.create(cmd.Context(), design, catalog, cmd.Flags().Changed("describe"))
			if err != nil {
				return err
			}
			return c.print(created, func() { c.out.Created(created) })
		},
	}
	cmd.Flags().StringVar(&design.Description, "describe", "", "have a model design a flow that does `THIS`")
	catalogFlag(cmd, &catalog)
	c.providerFlags(cmd, &design.Choices)
	maxCostFlag(cmd, &design.MaxCost)
	return cmd
}

func (c *CLI) create(ctx context.Context, design builder.Design, catalog string, described bool) (*builder.Created, error) {
	drive := func(session *run.Session) (*run.Outcome, error) {
		outcome, err := c.follow(ctx, session)
		if err != nil || outcome.Status == engine.RunOK {
			return outcome, err
		}
		c.log.Line("No flow was written.")
		return nil, c.conclude(outcome.Report)
	}
	switch {
	case strings.EqualFold(filepath.Ext(design.Name), ".flw"):
		return c.app.Builder.DesignFLW(ctx, design, catalog, drive)
	case catalog != "":
		return nil, errors.New("--catalog is for a .flw file; end the name in .flw, or leave it out")
	case described:
		return c.app.Builder.DesignFlow(ctx, design, drive)
	case design.Provider+design.Replies != "" || len(design.ModelFor) > 0 || design.MaxCost > 0:
		return nil, errors.New("those flags are for the model that --describe asks; add it, or leave them out")
	default:
		return c.app.Builder.NewFlow(design.Name)
	}
}

// flwStepCommand is for the library's flow that designs a .flw file. Its errors are plain text, which a model is shown.
func (c *CLI) flwStepCommand() *cobra.Command {
	return &cobra.Command{
		Use: "flw-step NAME FILE...", Hidden: true, Args: argumentsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := builder.FLWStep(args[0], args[1:])
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
}
