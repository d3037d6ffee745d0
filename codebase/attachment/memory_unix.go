//go:build unix

package attachment

import "golang.org/x/sys/unix"

func mapMemory(size int) (mappedMemory, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func (m mappedMemory) unmap() { _ = unix.Munmap(m) } // It fails only for what is not a mapping.
