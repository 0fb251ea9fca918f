package text

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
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
