package plugin

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag's value that must be one of a few words, in any letter case.
type choice[T ~string] struct {
	words []T
	set   func(T)
}

func (c choice[T]) String() string { return "" }
func (c choice[T]) Type() string   { return "string" }

func (c choice[T]) Set(value string) error {
	for _, word := range c.words {
		if strings.EqualFold(string(word), strings.TrimSpace(value)) {
			c.set(word)
			return nil
		}
	}
	return fmt.Errorf("choose from %s", strings.Join(c.names(), ", "))
}

func (c choice[T]) names() []string {
	names := make([]string, len(c.words))
	for i, word := range c.words {
		names[i] = string(word)
	}
	return names
}

// choices is a choice that may be repeated, or list several words with commas.
type choices[T ~string] struct{ choice[T] }

func (c choices[T]) Type() string { return "strings" }

func (c choices[T]) Set(values string) error {
	for value := range strings.SplitSeq(values, ",") {
		if err := c.choice.Set(value); err != nil {
			return err
		}
	}
	return nil
}

type wordFlag interface {
	Set(string) error
	String() string
	Type() string
	names() []string
}

func oneOf[T ~string](value *T, words ...T) choice[T] {
	return choice[T]{words, func(word T) { *value = word }}
}

func someOf[T ~string](values *[]T, words ...T) choices[T] {
	return choices[T]{choice[T]{words, func(word T) { *values = append(*values, word) }}}
}

// addWordFlag adds a flag whose help and completion list its words.
func addWordFlag(cmd *cobra.Command, flag wordFlag, name, short, help string) {
	cmd.Flags().VarP(flag, name, short, help+": "+strings.Join(flag.names(), ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.names(), cobra.ShellCompDirectiveNoFileComp))
}
