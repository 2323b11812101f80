package target

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"golang.org/x/sys/unix"

	"gdsbench/internal/pattern"
)

// IOR's patterns have no header, so a kept file of theirs is known by an extended attribute, where the
// file system has them. It holds a digest, since the attribute would outlast a copy over the file.
const markName = "user.gdsbench"

func (f *File) digest() []byte {
	info, err := f.held.Stat()
	if err != nil {
		return nil
	}
	ends := make([]byte, 2*pattern.BlockSize)
	_, _ = f.held.ReadAt(ends[:pattern.BlockSize], 0) // a short file leaves zeros
	_, _ = f.held.ReadAt(ends[pattern.BlockSize:], max(info.Size()-pattern.BlockSize, 0))
	return fmt.Appendf(nil, "%d %x", info.Size(), sha256.Sum256(ends))
}

func (f *File) mark() { _ = unix.Fsetxattr(int(f.held.Fd()), markName, f.digest(), 0) }

func (f *File) marked() bool {
	mark := make([]byte, 128)
	n, err := unix.Fgetxattr(int(f.held.Fd()), markName, mark)
	return err == nil && n > 0 && bytes.Equal(mark[:n], f.digest())
}
