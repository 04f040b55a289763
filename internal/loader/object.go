// Package loader finds the libraries of an ELF file as glibc's dynamic loader would, without running anything.
package loader

import (
	"bufio"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Object is what the loader reads from one ELF file.
type Object struct {
	Path    string // as it was found, with links unresolved
	Kind    Kind
	Soname  string
	Needed  []string
	RPath   []string // $ORIGIN is not expanded
	RunPath []string
}

// Kind is what two files must share to be loaded into one process.
type Kind struct {
	Class   elf.Class
	Data    elf.Data
	Machine elf.Machine
}

// Read parses an ELF file. It goes by the program headers, which stripping never removes.
func Read(path string) (object *Object, err error) {
	// Opening a FIFO would block.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer func() { // debug/elf may panic on a malformed file
		if cause := recover(); cause != nil {
			object, err = nil, fmt.Errorf("%s is not a valid ELF file: %v", path, cause)
		}
	}()
	object = &Object{Path: path}
	if err := object.parse(file); err != nil {
		return nil, fmt.Errorf("%s is not a valid ELF file: %w", path, err)
	}
	return object, nil
}

func (o *Object) parse(file io.ReaderAt) error {
	f, err := elf.NewFile(file)
	if err != nil {
		return err
	}
	o.Kind = Kind{f.Class, f.Data, f.Machine}
	entries, err := dynamicEntries(f)
	if err != nil {
		return err
	}
	var stringTable uint64
	for _, entry := range entries {
		if entry.tag == elf.DT_STRTAB {
			stringTable = entry.value
		}
	}
	for _, entry := range entries {
		var text string
		switch entry.tag {
		case elf.DT_NEEDED:
			text, err = stringAt(f, stringTable+entry.value)
			o.Needed = append(o.Needed, text)
		case elf.DT_SONAME:
			o.Soname, err = stringAt(f, stringTable+entry.value)
		case elf.DT_RPATH:
			text, err = stringAt(f, stringTable+entry.value)
			o.RPath = filepath.SplitList(text)
		case elf.DT_RUNPATH:
			text, err = stringAt(f, stringTable+entry.value)
			o.RunPath = filepath.SplitList(text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type dynamicEntry struct {
	tag   elf.DynTag
	value uint64
}

func dynamicEntries(f *elf.File) ([]dynamicEntry, error) {
	const limit = 1 << 20
	var entries []dynamicEntry
	for _, segment := range f.Progs {
		if segment.Type != elf.PT_DYNAMIC {
			continue
		}
		data := make([]byte, min(segment.Filesz, limit))
		if _, err := io.ReadFull(segment.Open(), data); err != nil {
			return nil, err
		}
		size, word := 8, f.ByteOrder.Uint64
		if f.Class == elf.ELFCLASS32 {
			size, word = 4, func(b []byte) uint64 { return uint64(f.ByteOrder.Uint32(b)) }
		}
		for ; len(data) >= 2*size && word(data) != uint64(elf.DT_NULL); data = data[2*size:] {
			entries = append(entries, dynamicEntry{elf.DynTag(word(data)), word(data[size:])})
		}
	}
	return entries, nil
}

func stringAt(f *elf.File, address uint64) (string, error) {
	const limit = 1 << 16
	for _, segment := range f.Progs {
		if segment.Type == elf.PT_LOAD && address >= segment.Vaddr && address-segment.Vaddr < segment.Filesz {
			text, err := bufio.NewReaderSize(io.NewSectionReader(segment, int64(address-segment.Vaddr), limit), 128).ReadString(0)
			return strings.TrimSuffix(text, "\x00"), err
		}
	}
	return "", fmt.Errorf("no segment holds address %#x", address)
}
