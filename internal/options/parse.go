package options

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"gdsbench/internal/fault"
)

const seeHelp = "gdsbench --help lists the options."

// Parse reads the arguments that follow the program's name.
func Parse(args []string) (Command, error) {
	d := &draft{}
	flags := d.flags()
	if err := flags.Parse(args); err != nil {
		return Command{}, explain(err)
	}
	if d.Help || d.Version {
		return d.Command, nil
	}
	if flags.NArg() > 0 {
		return Command{}, stray(flags.Arg(0))
	}
	if err := d.resolve(flags.Changed); err != nil {
		return Command{}, err
	}
	d.Tests = []Test{d.Test}
	return d.Command, nil
}

func (d *draft) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("gdsbench", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	aliases := map[string]string{}
	for _, s := range d.sections() {
		for _, o := range s.options {
			flag := flags.VarPF(o.value, o.name, o.short, o.help)
			if o.value.Type() == "" {
				flag.NoOptDefVal = bare
			}
			if o.alias != "" {
				aliases[o.alias] = o.name
			}
			if o.initial != "" {
				_ = o.value.Set(o.initial) // a test parses every default
			}
		}
	}
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if canonical, ok := aliases[name]; ok {
			name = canonical
		}
		return pflag.NormalizedName(name)
	})
	return flags
}

func explain(err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		name := "--" + invalid.GetFlag().Name
		if short := invalid.GetFlag().Shorthand; short != "" {
			name = "-" + short + " (" + name + ")"
		}
		return fault.New(fault.Usage, "%q is not a valid value for %s: %w", invalid.GetValue(), name, invalid.Unwrap()).Advise(seeHelp)
	}
	return fault.New(fault.Usage, "%w", err).Advise(seeHelp)
}

func stray(argument string) error {
	err := fault.New(fault.Usage, "unexpected argument %q", argument)
	if _, notBool := parseBool(argument); notBool == nil {
		return err.Advise("A switch takes its value after an equals sign, as in --odirect=false.")
	}
	if strings.Contains(argument, "/") {
		return err.Advise("Name the test file with -o.")
	}
	return err.Advise(seeHelp)
}
