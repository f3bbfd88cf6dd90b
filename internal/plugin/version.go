package plugin

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this plugin's version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			version := ""
			if build, ok := debug.ReadBuildInfo(); ok {
				version = build.Main.Version // The Git tag, or a version made from the commit.
			}
			_, err := fmt.Fprintf(a.Out, "kubectl-crawl %s (%s, %s, %s/%s)\n",
				cmp.Or(version, "(devel)"), api.GroupVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
