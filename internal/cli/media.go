package cli

import "github.com/spf13/cobra"

func (c *CLI) mediaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "media",
		Short: "List the drivers of images, video and audio, and what each is missing",
		RunE: func(*cobra.Command, []string) error {
			list, err := c.app.Doctor.Media()
			if err != nil {
				return err
			}
			return c.print(list, func() { c.out.Media(list) })
		},
	}
}
