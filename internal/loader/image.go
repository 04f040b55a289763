package loader

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Image is an open ELF file. It goes by the program headers, which stripping never removes.
// The first failure to read sticks, and Close returns it.
type Image struct {
	path    string
	file    *os.File
	pages   *pages
	elf     *elf.File
	entries []dynamicEntry
	err     error
}

type dynamicEntry struct {
	tag   elf.DynTag
	value uint64
}

// Open opens an ELF file. Its errors, and those of Close, are of type *fs.PathError.
func Open(path string) (*Image, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() { // opening a FIFO would block
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("it is not a regular file")}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // the flag spares package os four calls
	if err != nil {
		return nil, err
	}
	image := &Image{path: path, file: file, pages: pagesOf(file)}
	if image.parse(image.pages, uint64(info.Size())); image.err != nil {
		return nil, image.Close()
	}
	return image, nil
}

// Close ends the reading, and says whether all of it succeeded.
func (m *Image) Close() error {
	if m.file.Close() == nil { // only once
		sparePages.Put(m.pages)
	}
	if m.err != nil {
		return &fs.PathError{Op: "read", Path: m.path, Err: m.err}
	}
	return nil
}

// ErrNotELF is the cause for a file of another type, such as a script.
var ErrNotELF = errors.New("it is not an ELF file")

func (m *Image) fail(cause any) {
	if m.err != nil {
		return
	}
	if cause == io.EOF || cause == io.ErrUnexpectedEOF {
		m.err = errors.New("it is truncated")
	} else {
		m.err = fmt.Errorf("it is not a valid ELF file: %v", cause)
	}
}

func (m *Image) parse(file io.ReaderAt, size uint64) {
	defer func() { // debug/elf may panic on a malformed file
		if cause := recover(); cause != nil {
			m.fail(cause)
		}
	}()
	magic := make([]byte, len(elf.ELFMAG))
	if _, err := file.ReadAt(magic, 0); err != nil {
		m.fail(err)
		return
	} else if string(magic) != elf.ELFMAG {
		m.err = ErrNotELF
		return
	}
	var err error
	if m.elf, err = elf.NewFile(file); err != nil {
		m.fail(err)
		return
	}
	for _, segment := range m.elf.Progs {
		if segment.Type == elf.PT_LOAD && (segment.Off > size || segment.Filesz > size-segment.Off) {
			m.fail(io.EOF)
			return
		}
	}
	for _, segment := range m.elf.Progs {
		if segment.Type == elf.PT_DYNAMIC && segment.Filesz > 0 {
			const limit = 1 << 20
			size := m.wordSize()
			for data := m.Bytes(segment.Vaddr, min(segment.Filesz, limit)); len(data) >= 2*size && m.word(data) != 0; data = data[2*size:] {
				m.entries = append(m.entries, dynamicEntry{elf.DynTag(m.word(data)), m.word(data[size:])})
			}
			return
		}
	}
}

func (m *Image) wordSize() int {
	if m.elf.Class == elf.ELFCLASS32 {
		return 4
	}
	return 8
}

func (m *Image) word(data []byte) uint64 {
	if m.elf.Class == elf.ELFCLASS32 {
		return uint64(m.elf.ByteOrder.Uint32(data))
	}
	return m.elf.ByteOrder.Uint64(data)
}

// dynamic returns the value of an entry of the dynamic section, or 0.
func (m *Image) dynamic(tag elf.DynTag) uint64 {
	for _, entry := range m.entries {
		if entry.tag == tag {
			return entry.value
		}
	}
	return 0
}

// Bytes returns up to size bytes at an address, as far as the file holds them.
// Memory that starts out as zeros is not in the file, so it gives none.
func (m *Image) Bytes(address, size uint64) []byte {
	for _, segment := range m.elf.Progs {
		if offset := address - segment.Vaddr; segment.Type == elf.PT_LOAD && address >= segment.Vaddr && offset < segment.Memsz {
			data := make([]byte, min(size, segment.Filesz-min(offset, segment.Filesz)))
			if _, err := segment.ReadAt(data, int64(offset)); err != nil && len(data) > 0 {
				m.fail(err)
			}
			return data
		}
	}
	m.fail(fmt.Sprintf("no segment holds address %#x", address))
	return nil
}

// record is Bytes for a small structure, which is padded with zeros to its size.
func (m *Image) record(address, size uint64) []byte {
	data := m.Bytes(address, size)
	return append(data, make([]byte, size-uint64(len(data)))...)
}

// Uint32 reads a number in the file's byte order.
func (m *Image) Uint32(address uint64) uint32 { return m.elf.ByteOrder.Uint32(m.record(address, 4)) }

// text reads an entry of the dynamic string table.
func (m *Image) text(offset uint64) string {
	for _, size := range []uint64{128, 1 << 16} {
		if text, _, ended := bytes.Cut(m.Bytes(m.dynamic(elf.DT_STRTAB)+offset, size), []byte{0}); ended {
			return string(text)
		}
	}
	m.fail("a name has no end")
	return ""
}
