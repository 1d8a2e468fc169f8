package secret

import (
	"bytes"
	"encoding/binary"
)

// span is where a secret stands in a text.
type span struct {
	start, end     int
	name, variable string
}

// search is one look through a text.
type search struct {
	text  []byte
	last  bool // no more text will come
	found []span

	wordEnd int // of the last word that was measured, so that a long one is measured once
}

// finder looks for one kind of secret.
type finder interface {
	// find adds what it finds at a place. It returns false if that depends on text that is still to come.
	find(s *search, at int) (decided bool)
}

// keyLength is how many bytes of a text choose the finders that are asked. No pattern or prefix is shorter.
const keyLength = 3

// index finds any number of secrets in one pass. Nearly all places are ruled out by one look in a table.
type index struct {
	finders map[[keyLength]byte][]finder
	// likely has the keys, and the three bytes that begin one byte into each. Only every second place
	// of a text then needs a look.
	likely [1 << 16]uint8
}

// What a slot of likely can say: a key may begin at this place, or at the one before.
const (
	keyHere = 1 << iota
	keyBefore
)

func slot(three uint32) uint16 { return uint16(three << 8 * 0x9E3779B1 >> 16) }

func newIndex(patterns []*pattern) *index {
	x := &index{finders: map[[keyLength]byte][]finder{}}
	for _, p := range patterns {
		x.add(p.text, p)
	}
	for _, s := range allShapes() {
		for _, prefix := range s.prefixes {
			x.add([]byte(prefix), prefixed{s, []byte(prefix)})
		}
	}
	x.add(privateKeyHeading, privateKey{})
	x.add(schemeEnd, urlPassword{})
	return x
}

func (x *index) add(prefix []byte, f finder) {
	key := [keyLength]byte(prefix)
	x.finders[key] = append(x.finders[key], f)
	three := uint32(key[0]) | uint32(key[1])<<8 | uint32(key[2])<<16
	x.likely[slot(three)] |= keyHere
	if len(prefix) > keyLength {
		x.likely[slot(three>>8|uint32(prefix[keyLength])<<16)] |= keyBefore
		return
	}
	for next := uint32('!'); next <= '~'; next++ { // only a shape's prefix is this short, and more of its token follows
		x.likely[slot(three>>8|next<<16)] |= keyBefore
	}
}

// scan searches from a place on, and returns the first place that it cannot yet decide.
func (x *index) scan(s *search, from int) int {
	at := from + 1
	for ; ; at += 2 {
		if at = x.skip(s.text, at); at+4 > len(s.text) {
			break
		}
		for _, place := range [...]int{at - 1, at} {
			if x.likely[slot(binary.LittleEndian.Uint32(s.text[place:]))]&keyHere != 0 && !x.ask(s, place) {
				return place
			}
		}
	}
	for at--; at < len(s.text); at++ {
		if !x.ask(s, at) {
			return at
		}
	}
	return len(s.text)
}

// skip passes over pairs of places at which no secret begins. Nearly all the time is spent here.
func (x *index) skip(text []byte, at int) int {
	likely := &x.likely
	for ; at+10 <= len(text); at += 8 {
		window := text[at : at+10]
		if likely[slot(binary.LittleEndian.Uint32(window))]|likely[slot(binary.LittleEndian.Uint32(window[2:]))]|
			likely[slot(binary.LittleEndian.Uint32(window[4:]))]|likely[slot(binary.LittleEndian.Uint32(window[6:]))] != 0 {
			break
		}
	}
	for at+4 <= len(text) && likely[slot(binary.LittleEndian.Uint32(text[at:]))] == 0 {
		at += 2
	}
	return at
}

// ask has the finders look at one place. If any must wait, the place is left as if none had looked.
func (x *index) ask(s *search, at int) (decided bool) {
	rest, before := s.text[at:], len(s.found)
	all := func(finders []finder) bool {
		for _, f := range finders {
			if !f.find(s, at) {
				s.found = s.found[:before]
				return false
			}
		}
		return true
	}
	if len(rest) >= keyLength {
		return all(x.finders[[keyLength]byte(rest)])
	}
	if s.last || rest[len(rest)-1] == '\n' && len(rest) == 1 { // no secret begins with white space
		return true
	}
	for key, finders := range x.finders {
		if bytes.HasPrefix(key[:], rest) && !all(finders) {
			return false
		}
	}
	return true
}

// has reports whether prefix stands at a place, and whether enough text has come to tell.
func (s *search) has(at int, prefix []byte) (has, decided bool) {
	rest := s.text[at:]
	if len(rest) >= len(prefix) {
		return bytes.HasPrefix(rest, prefix), true
	}
	return false, s.last || !bytes.HasPrefix(prefix, rest)
}

// longestWord bounds what is held back for a token that may still grow.
const longestWord = 8 << 10

// word returns the text from a place to the next space or quote, and whether that has come.
func (s *search) word(at int) (word []byte, decided bool) {
	end, most := max(at, s.wordEnd), min(at+longestWord, len(s.text))
	for end < most && s.text[end] > ' ' && s.text[end] != '"' && s.text[end] != '\'' {
		end++
	}
	s.wordEnd = end
	return s.text[at:end], s.last || end < len(s.text) || end-at == longestWord
}

// lookBehind is how much of the text before a place a finder may read.
const lookBehind = 24

func (s *search) before(at int) []byte { return s.text[max(at-lookBehind, 0):at] }

// startsWord takes an escape such as \n or %3D, and the end of a colour code, for the gap that it is.
func (s *search) startsWord(at int) bool {
	before := s.before(at)
	n := len(before)
	return n == 0 || !isAlphanumeric(before[n-1]) || n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%' ||
		n >= 2 && before[n-1] == 'm' && (before[n-2] == '[' || isDigit(before[n-2]))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
