package kernels

import "embed"

// The example of the manual is no part of the program.
//
//go:embed objects/example*
var exampleObjects embed.FS

func init() { objects = append(objects, exampleObjects) }
