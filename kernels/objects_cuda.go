//go:build !none && (cufile || !hipfile)

package kernels

import _ "embed"

//go:embed objects/kernels.ptx
var ptx string

func init() { images[anyNVIDIA] = []byte(ptx + "\x00") }
