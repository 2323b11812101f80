package options

import (
	"strings"

	"gdsbench/internal/fault"
)

// applyDirectives takes name=value pairs between commas. A name is one of IOR's directives, a long
// flag, or any flag with its dashes.
func (d *draft) applyDirectives(list string) error {
	for directive := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(directive) == "" {
			continue
		}
		name, text, found := strings.Cut(directive, "=")
		name, text = strings.TrimSpace(name), unquote(strings.TrimSpace(text))
		if err := d.applyDirective(name, text, found); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) applyDirective(name, text string, hasValue bool) error {
	flag := d.flags.Lookup(strings.TrimPrefix(name, "--"))
	if len(name) == 2 && name[0] == '-' {
		flag = d.flags.ShorthandLookup(name[1:])
	}
	switch {
	case flag == nil && notOurs(name) != nil:
		return notOurs(name)
	case flag == nil && !hasValue:
		return fault.New(fault.Usage, "%q is not of the form name=value", name).Advise("Commas separate directives, so a value cannot hold one.")
	case flag == nil:
		return fault.New(fault.Usage, "unknown directive %q", name).Advise(seeHelp)
	case !hasValue || text == "":
		return fault.New(fault.Usage, "%s has no value", name).Advise("Write it as %s=VALUE; 1 turns a switch on.", name)
	case strings.Contains(text, "=") && strings.ContainsAny(text, " \t"):
		return fault.New(fault.Usage, "the value of %s is %q, which looks like several directives", name, text).Advise("Put commas between them.")
	case flag.Name == "directives", d.inScript && wholeRun[flag.Name]:
		return fault.New(fault.Usage, "%s cannot be given here", name).Advise("Put it on the command line.")
	}
	if err := flag.Value.Set(text); err != nil {
		return invalid(name, text, err)
	}
	flag.Changed = true
	return nil
}

// wholeRun are the options that cannot differ between the tests of a script.
var wholeRun = map[string]bool{"script": true, "ior": true, "require-direct": true, "help": true, "version": true}

func unquote(text string) string {
	if len(text) >= 2 && text[0] == text[len(text)-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : len(text)-1]
	}
	return text
}
