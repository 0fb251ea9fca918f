package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/unicode/norm"
)

// These are all the ways in which an encoding is recognised. Users' files depend
// on them, and any further guess could read one of those files differently.

const utf8Mark = "\xef\xbb\xbf"

// WideEncoding recognises UTF-16 and UTF-32 by a file's first bytes, or returns nil.
// It leaves a byte-order mark in the text, so that encoding it again restores the file.
func WideEncoding(head []byte) encoding.Encoding {
	head = head[:min(len(head), 64)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), zeros[0] == 0 && zeros[1] > len(head)/8+1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), zeros[1] == 0 && zeros[0] > len(head)/8+1:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// toUTF8 decides line by line, which needs no second pass and suits files that were joined
// from several. Accents are composed so that equal words are equal bytes.
func toUTF8(line []byte) []byte {
	if isASCII(line) {
		return line
	}
	line = bytes.TrimPrefix(line, []byte(utf8Mark))
	if utf8.Valid(line) {
		return norm.NFC.Bytes(line)
	}
	decoded, _ := charmap.Windows1252.NewDecoder().Bytes(line) // Every byte has a reading.
	return decoded
}

// EncodingName returns the standard name of an encoding, such as windows-1250 for cp1250.
func EncodingName(name string) (string, error) {
	named, err := htmlindex.Get(name)
	if err != nil || named == encoding.Replacement {
		return "", fmt.Errorf("must be the name of an encoding, such as windows-1250, shift_jis or utf-8, not %.40q", name)
	}
	return htmlindex.Name(named)
}

// useEncoding is called before the first line is read. A byte-order mark outranks the name. A name
// that is only remembered from another file waits for a line that is not UTF-8.
func (l *Lines) useEncoding(name string, remembered bool) error {
	name, err := EncodingName(name)
	if err != nil {
		return fmt.Errorf("the encoding %w", err)
	}
	named, _ := htmlindex.Get(name)
	switch inLines := !strings.HasPrefix(name, "utf-16") && name != "iso-2022-jp"; {
	case l.unicode:
	case inLines:
		l.named, l.decodeAll = named, !remembered
	case !remembered:
		l.r = named.NewDecoder().Reader(l.r)
	}
	return nil
}

// decodeLine is toUTF8, but for the encoding that the user has named.
func (l *Lines) decodeLine(line []byte) []byte {
	if isASCII(line) {
		return line
	}
	if l.named == nil {
		if l.assumedOn == 0 && !utf8.Valid(line) {
			l.assumedOn = l.at.line
		}
		return toUTF8(line)
	}
	if l.decodeAll = l.decodeAll || !utf8.Valid(line); l.decodeAll {
		line, _ = l.named.NewDecoder().Bytes(line) // A byte without a reading becomes U+FFFD.
	}
	return toUTF8(line)
}
