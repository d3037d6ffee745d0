package attachment

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapMemory(size int) (mappedMemory, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func (m mappedMemory) unmap() {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&m[0])), 0, windows.MEM_RELEASE) // It fails only for what is not a mapping.
}
