package target

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gdsbench/internal/testenv"
)

// The device stands for a file of zeros whose size lags.
func TestAFileThatReadsBeyondItsSizeIsNotTruncated(t *testing.T) {
	testenv.Must(t, Remains{Size: 4096}.Check("/dev/zero"))
}

// The pages are dirty throughout, as they are after a write without fsync.
func TestTruncationIsFoundAndASparseWriteIsNot(t *testing.T) {
	const kib = 1 << 10
	for _, dir := range []string{testenv.DiskDir(t), testenv.MemoryDir(t)} {
		file, err := os.Create(filepath.Join(dir, "f"))
		testenv.Must(t, err)
		defer file.Close()
		for _, offset := range []int64{0, 128 * kib} {
			_, err = file.WriteAt(bytes.Repeat([]byte{1}, 64*kib), offset)
			testenv.Must(t, err)
		}
		for _, c := range []struct {
			Remains
			want string
		}{
			{Remains{Size: 192 * kib, Offsets: []int64{0, 128 * kib}}, "<nil>"},
			{Remains{Size: 64 * kib, Whole: true}, "<nil>"},
			{Remains{Size: 192 * kib, Whole: true}, "at offset 65536 is gone"},
			{Remains{Size: 192 * kib, Offsets: []int64{0, 96 * kib}}, "at offset 98304 is gone"},
			{Remains{Size: 193 * kib}, "ends at offset 196608, and had data up to 197632"},
		} {
			if got := fmt.Sprint(c.Check(file.Name())); !strings.HasSuffix(got, c.want) {
				t.Errorf("%s: %+v: got %s", dir, c.Remains, got)
			}
		}
	}
}
