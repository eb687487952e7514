// Package cachefile keeps values of one size in a file, with only an index in memory. It is for facts that can
// be had again: nothing is synced, and a value that is lost, damaged or pushed out is merely not found.
package cachefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"sync"
)

// Key is the hash of something.
type Key = [32]byte

// A record is a key, a value and a checksum. The file is nothing but records, each in a slot.
const keySize, checksumSize = len(Key{}), 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// File is an open cache. It is safe for concurrent use.
type File struct {
	file       *os.File
	label      uint32
	recordSize int
	capacity   int

	mu     sync.Mutex
	slotOf map[uint64]int32 // by the start of a key; the record says whether it is that key's
	keys   []uint64         // by slot
	victim int32            // the slot to take next, once all are in use
}

// Open opens or creates a cache of so many values. It finds only those that were put under the same label.
func Open(path, label string, valueSize, capacity int) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, label: crc32.Checksum([]byte(label), castagnoli), recordSize: keySize + valueSize + checksumSize, capacity: capacity}
	if err := f.index(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// index reads the whole file. Slots that hold no sound record are left to be taken last.
func (f *File) index() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	f.keys = make([]uint64, min(info.Size()/int64(f.recordSize), int64(f.capacity)))
	f.slotOf = make(map[uint64]int32, len(f.keys))
	records, record := bufio.NewReaderSize(f.file, 1<<20), make([]byte, f.recordSize)
	used := 0
	for slot := range f.keys {
		if _, err := io.ReadFull(records, record); err != nil {
			return err
		}
		if f.isSound(record) {
			f.keys[slot], used = startOf(record), slot+1
			f.slotOf[f.keys[slot]] = int32(slot)
		}
	}
	f.keys = f.keys[:used]
	return nil
}

func startOf(key []byte) uint64 { return binary.LittleEndian.Uint64(key) }

func (f *File) checksum(keyAndValue []byte) uint32 {
	return crc32.Update(f.label, castagnoli, keyAndValue)
}

func (f *File) isSound(record []byte) bool {
	end := len(record) - checksumSize
	return binary.LittleEndian.Uint32(record[end:]) == f.checksum(record[:end])
}

// Get returns a key's value, or nil.
func (f *File) Get(key Key) []byte {
	f.mu.Lock()
	slot, found := f.slotOf[startOf(key[:])]
	f.mu.Unlock()
	if !found {
		return nil
	}
	record := make([]byte, f.recordSize)
	if _, err := f.file.ReadAt(record, f.offsetOf(slot)); err != nil || !f.isSound(record) || !bytes.HasPrefix(record, key[:]) {
		return nil
	}
	return record[keySize : f.recordSize-checksumSize]
}

// Put keeps a value in the place of an outdated key's, if that is there. So the file grows only with what is current.
func (f *File) Put(key Key, value []byte, outdated Key) error {
	record := append(append(make([]byte, 0, f.recordSize), key[:]...), value...)
	record = binary.LittleEndian.AppendUint32(record, f.checksum(record))
	_, err := f.file.WriteAt(record, f.offsetOf(f.claim(startOf(key[:]), startOf(outdated[:]))))
	return err
}

func (f *File) offsetOf(slot int32) int64 { return int64(slot) * int64(f.recordSize) }

// claim gives a key a slot: its own, the outdated key's, a new one, or else each in turn.
func (f *File) claim(key, outdated uint64) int32 {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slot, found := f.slotOf[key]; found {
		return slot
	}
	slot, found := f.slotOf[outdated]
	switch {
	case found:
		delete(f.slotOf, outdated)
	case len(f.keys) < f.capacity:
		slot, f.keys = int32(len(f.keys)), append(f.keys, key)
	default:
		slot, f.victim = f.victim, (f.victim+1)%int32(f.capacity)
		delete(f.slotOf, f.keys[slot])
	}
	f.slotOf[key], f.keys[slot] = slot, key
	return slot
}

// Len returns how many values it holds.
func (f *File) Len() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.slotOf)
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
