package plugin

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// printUsage leaves kubectl's twenty connection flags out of a command's help, as kubectl does.
//
// It is not a Cobra template because text/template looks methods up by name. In a program that can do so, the linker
// must keep every exported method of every type, which here means most of three cloud SDKs.
func printUsage(cmd *cobra.Command) error {
	line := cmd.CommandPath() + " COMMAND"
	if cmd.Runnable() {
		line = cmd.UseLine()
	}
	sections := []string{"Usage:\n  " + line}
	if cmd.HasExample() {
		sections = append(sections, "Examples:\n"+cmd.Example)
	}
	for _, group := range cmd.Groups() {
		sections = append(sections, group.Title+listCommands(cmd, group.ID))
	}
	if cmd.HasAvailableSubCommands() {
		sections = append(sections, "More commands:"+listCommands(cmd, ""))
	} else {
		sections = append(sections, "Flags:\n"+strings.TrimRight(cmd.LocalFlags().FlagUsagesWrapped(100), " \n"))
	}
	sections = append(sections, `Every command also takes kubectl's flags, such as --namespace; "kubectl crawl options" lists them.`)
	_, err := fmt.Fprintln(cmd.OutOrStderr(), strings.Join(sections, "\n\n"))
	return err
}

func listCommands(parent *cobra.Command, groupID string) string {
	var list strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == groupID && cmd.IsAvailableCommand() {
			fmt.Fprintf(&list, "\n  %-*s %s", cmd.NamePadding(), cmd.Name(), cmd.Short)
		}
	}
	return list.String()
}

func optionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List the flags that every command takes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), cmd.InheritedFlags().FlagUsagesWrapped(120))
			return err
		},
	}
}
