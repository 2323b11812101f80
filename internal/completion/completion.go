// Package completion writes the scripts with which shells complete a command line.
package completion

import (
	"embed"
	"strings"
	"text/template"

	"gdsbench/internal/usage"
)

// Shells are those that have a script.
var Shells = []string{"bash", "zsh", "fish"}

//go:embed *.tmpl
var templates embed.FS

var functions = template.FuncMap{
	"join":        strings.Join,
	"isFile":      func(v usage.Value) bool { return v.Kind == usage.File },
	"isDirectory": func(v usage.Value) bool { return v.Kind == usage.Directory },
	// These two make text safe between single quotes; zsh's also between the brackets of _arguments.
	"zsh":  strings.NewReplacer(`'`, `'\''`, `\`, `\\`, `[`, `\[`, `]`, `\]`, `:`, `\:`).Replace,
	"fish": strings.NewReplacer(`'`, `\'`, `\`, `\\`).Replace,
}

// Script is the script for one of [Shells].
func Script(program *usage.Program, shell string) (string, error) {
	t, err := template.New(shell+".tmpl").Funcs(functions).ParseFS(templates, shell+".tmpl")
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = t.Execute(&b, program)
	return b.String(), err
}
