package loader

import (
	"io"
	"sync"
)

// pages keeps the last few pages of a file. An ELF file's names and versions take dozens of tiny
// reads, nearly all from the same two or three pages.
type pages struct {
	file  io.ReaderAt
	next  int
	slots [4]struct {
		start int64
		size  int // 0 while unused
		data  [pageSize]byte
	}
}

const pageSize = 4096

var sparePages = sync.Pool{New: func() any { return new(pages) }}

// pagesOf returns a reader that goes back into sparePages when the file is closed.
func pagesOf(file io.ReaderAt) *pages {
	p := sparePages.Get().(*pages)
	p.file = file
	for i := range p.slots {
		p.slots[i].size = 0
	}
	return p
}

func (p *pages) ReadAt(data []byte, offset int64) (int, error) {
	if len(data) > pageSize/2 || offset < 0 {
		return p.file.ReadAt(data, offset)
	}
	for i := range p.slots {
		if slot := &p.slots[i]; offset >= slot.start && offset-slot.start < int64(slot.size) && len(data) <= slot.size-int(offset-slot.start) {
			return copy(data, slot.data[offset-slot.start:]), nil
		}
	}
	slot := &p.slots[p.next%len(p.slots)]
	p.next++
	slot.start = offset &^ (pageSize/2 - 1)
	slot.size, _ = p.file.ReadAt(slot.data[:], slot.start)
	if inside := int(offset - slot.start); inside+len(data) <= slot.size {
		return copy(data, slot.data[inside:]), nil
	}
	return p.file.ReadAt(data, offset) // for the exact error
}
