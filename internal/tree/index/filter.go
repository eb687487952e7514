package index

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

// A run's filter says of most subjects that the run lacks them, so a new commit costs no search.
// It is a Bloom filter in blocks of one cache line, each with its checksum. Blocks are in the order
// of subjects, so it is written as the pairs stream by. It is no part of any proof. Whoever grinds
// subjects into one block causes needless searches for that block alone.
const (
	filterBlockSize  = 64
	filterBits       = 8 * (filterBlockSize - crc32.Size)
	subjectsPerBlock = 36 // for about 1 false match in 300
	bitsPerSubject   = 7
)

type filterBlock [filterBlockSize]byte

// blockOf returns which of so many blocks has the subject.
func blockOf(subject, blocks uint64) uint64 {
	block, _ := bits.Mul64(subject, blocks)
	return block
}

// bitOf returns the place of a subject's i-th bit in its block.
func bitOf(subject uint64, i int) (at uint64, mask byte) {
	mixed := subject * 0x9e3779b97f4a7c15 // the high bits chose the block, so bring the low ones up
	bit := (mixed >> (1 + 9*i) & 511) * filterBits / 512
	return bit / 8, 1 << (bit % 8)
}

func (b *filterBlock) add(subject uint64) {
	for i := range bitsPerSubject {
		at, mask := bitOf(subject, i)
		b[at] |= mask
	}
}

func (b *filterBlock) mayHold(subject uint64) bool {
	for i := range bitsPerSubject {
		if at, mask := bitOf(subject, i); b[at]&mask == 0 {
			return false
		}
	}
	return true
}

// checksum takes in the block's number, so that neither zeros nor another block pass for it.
func (b *filterBlock) checksum(number uint64) uint32 {
	return crc32.Update(uint32(number), castagnoli, b[:filterBits/8])
}

func (b *filterBlock) seal(number uint64) {
	binary.BigEndian.PutUint32(b[filterBits/8:], b.checksum(number))
}

func (b *filterBlock) isIntact(number uint64) bool {
	return binary.BigEndian.Uint32(b[filterBits/8:]) == b.checksum(number)
}

// MayHold is false only if the run has no pair of that subject.
func (r *Run) MayHold(subject uint64) (bool, error) {
	number := blockOf(subject, r.Blocks)
	if r.filter != nil {
		return (*filterBlock)(r.filter[number*filterBlockSize:]).mayHold(subject), nil
	}
	stored, err := r.read(number*filterBlockSize, filterBlockSize)
	if err != nil {
		return false, err
	}
	block := (*filterBlock)(stored)
	if !block.isIntact(number) {
		return false, ErrDamaged
	}
	return block.mayHold(subject), nil
}

// maxLoadedFilter bounds the memory that a run takes. A larger filter is read a block at a time.
const maxLoadedFilter = 16 << 20

func (r *Run) loadFilter() error {
	if r.Blocks*filterBlockSize > maxLoadedFilter {
		return nil
	}
	filter, err := r.read(0, r.Blocks*filterBlockSize)
	if err != nil {
		return err
	}
	for number := range r.Blocks {
		if !(*filterBlock)(filter[number*filterBlockSize:]).isIntact(number) {
			return ErrDamaged
		}
	}
	r.filter = filter
	return nil
}
