package options

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gdsbench/internal/fault"
)

const seeHelp = "gdsbench --help lists the options."

// Parse reads a command line that starts with the program's name.
func Parse(args []string) (Command, error) {
	d := newDraft()
	d.IOR = filepath.Base(args[0]) == "ior"
	if err := d.flags.Parse(args[1:]); err != nil {
		return Command{}, explain(err)
	}
	if d.Help || d.Version {
		return d.Command, nil
	}
	if d.flags.NArg() > 0 {
		return Command{}, stray(d.flags.Arg(0))
	}
	if err := d.addTests(); err != nil {
		return Command{}, err
	}
	d.Outputs = slices.Concat(d.Outputs, d.iorOutputs())
	return d.Command, nil
}

func (d *draft) addTests() error {
	if d.script == "" {
		return d.addTest()
	}
	data, err := readScript(d.script)
	if err != nil {
		return err
	}
	return d.runScript(d.script, data)
}

// addTest resolves a copy, so that a script's later tests inherit no defaults.
func (d *draft) addTest() error {
	resolved := *d
	if err := resolved.resolve(); err != nil {
		return err
	}
	d.Tests = append(d.Tests, resolved.Test)
	return nil
}

// newDraft has the defaults. Long names ignore case, as directives do.
func newDraft() *draft {
	d := &draft{flags: pflag.NewFlagSet("gdsbench", pflag.ContinueOnError)}
	d.flags.SetOutput(io.Discard)
	names := map[string]string{}
	for _, s := range d.sections() {
		for _, o := range s.options {
			flag := d.flags.VarPF(o.value, o.name, o.short, o.help)
			if o.value.Type() == "" {
				flag.NoOptDefVal = bare
			}
			for _, name := range append(strings.Fields(o.directive), o.name, o.alias) {
				names[strings.ToLower(name)] = o.name
			}
			if o.initial != "" {
				_ = o.value.Set(o.initial) // a test parses every default
			}
		}
	}
	d.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if canonical, ok := names[strings.ToLower(name)]; ok && name != "" {
			name = canonical
		}
		return pflag.NormalizedName(name)
	})
	return d
}

func (d *draft) given(name string) bool { return d.flags.Changed(name) }

func explain(err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		name := "--" + bad.GetFlag().Name
		if short := bad.GetFlag().Shorthand; short != "" {
			name = "-" + short + " (" + name + ")"
		}
		return invalid(name, bad.GetValue(), bad.Unwrap())
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := "--" + unknown.GetSpecifiedName()
		if unknown.GetSpecifiedShortnames() != "" {
			name = name[1:]
		}
		if refusal := notOurs(name); refusal != nil {
			return refusal
		}
	}
	return fault.New(fault.Usage, "%w", err).Advise(seeHelp)
}

func invalid(name, text string, err error) error {
	if fault.StatusOf(err) == fault.Usage {
		return err // it is complete
	}
	if text == bare {
		return fault.New(fault.Usage, "%s is given too often: %w", name, err).Advise(seeHelp)
	}
	return fault.New(fault.Usage, "%q is not a valid value for %s: %w", text, name, err).Advise(seeHelp)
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
