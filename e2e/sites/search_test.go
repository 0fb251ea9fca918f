package sites

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// secret starts every rare word and path, so that a quote that is cut short is found too.
const secret = "Zqxjkvw"

// A search has the forms in which some values could travel, each with what it stands for.
type search map[string]string

func (s search) addWord(word string) search {
	for _, spelled := range []string{word, strings.ToLower(word), strings.ToUpper(word)} {
		s[spelled], s[hex.EncodeToString([]byte(spelled))] = word, word
		s[strings.ToUpper(hex.EncodeToString([]byte(spelled)))] = word
		// UTF-16 and UTF-32, in either byte order.
		for _, zeros := range []string{"\x00", "\x00\x00\x00"} {
			s[strings.Join(strings.Split(spelled, ""), zeros)] = word
		}
		// Base64 spells a word in three ways, by where it starts.
		for skipped := range 3 {
			s[base64.StdEncoding.EncodeToString([]byte(spelled[skipped:][:(len(spelled)-skipped)/3*3]))] = word
		}
	}
	maps.DeleteFunc(s, func(form, _ string) bool { return len(form) < 6 }) // Chance would give those.
	return s
}

// addNumber takes one that is too large for a count to equal it.
func (s search) addNumber(number int) search {
	value := float64(number)
	s[strconv.Itoa(number)], s[strconv.FormatFloat(value, 'e', -1, 64)] = strconv.Itoa(number), strconv.Itoa(number)
	// Gob doubles a whole number, reverses a float, and leaves out leading zeros.
	for _, form := range []uint64{uint64(number), uint64(number) << 1, math.Float64bits(value)} {
		for _, ordered := range []uint64{form, bits.ReverseBytes64(form)} {
			s[string(bytes.Trim(binary.BigEndian.AppendUint64(nil, ordered), "\x00"))] = strconv.Itoa(number)
		}
	}
	return s
}

// in describes each value that it finds. It makes one pass, since there may be a thousand forms.
func (s search) in(records ...[]byte) (found []string) {
	byStart := make([][]string, 1<<16)
	for form := range s {
		start := binary.BigEndian.Uint16([]byte(form))
		byStart[start] = append(byStart[start], form)
	}
	for _, record := range records {
		text := string(record)
		for at := range len(text) - 1 {
			for _, form := range byStart[int(text[at])<<8|int(text[at+1])] {
				if strings.HasPrefix(text[at:], form) {
					found = append(found, fmt.Sprintf("%s in %q", s[form], text[max(0, at-40):min(len(text), at+40)]))
				}
			}
		}
	}
	return found
}

// messages has all bytes that a site has sent, and then each of its streams in one piece, since yamux may cut a value in two.
func (s *site) messages(t *testing.T) [][]byte {
	t.Helper()
	const headerBytes, dataFrame = 12, 0
	opening := len(gaggletest.RawCall(wire.SiteCall).Stop()) + 1
	connections := s.line.Sent()
	records := slices.Clone(connections)
	for _, frames := range connections {
		streams := map[uint32][]byte{}
		for frames = frames[min(opening, len(frames)):]; len(frames) >= headerBytes; {
			require.Zero(t, frames[0], "this is not the start of a yamux frame")
			kind, stream, length := frames[1], binary.BigEndian.Uint32(frames[4:]), int(binary.BigEndian.Uint32(frames[8:]))
			if frames = frames[headerBytes:]; kind == dataFrame {
				length = min(length, len(frames))
				streams[stream], frames = append(streams[stream], frames[:length]...), frames[length:]
			}
		}
		records = append(records, bytes.Join(slices.Collect(maps.Values(streams)), nil))
	}
	return records
}

func TestTheSearchKnowsEachEncoding(t *testing.T) {
	t.Parallel()
	viaGob := func(value any) string {
		var encoded bytes.Buffer
		require.NoError(t, gob.NewEncoder(&encoded).Encode(value))
		return encoded.String()
	}
	id := patientID(7)
	for _, record := range []string{
		"zqxjkvw", "ZQXJKVW", "Z\x00q\x00x\x00j\x00k\x00v\x00w\x00", hex.EncodeToString([]byte(secret)),
		base64.StdEncoding.EncodeToString([]byte("a " + secret + " b")), viaGob(secret), viaGob(id), viaGob(float64(id)), fmt.Sprint(id), fmt.Sprint(float64(id)),
		string(gaggletest.Raw{}.Double(float64(id))), string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(float64(id)))),
	} {
		assert.NotEmpty(t, search{}.addWord(secret).addNumber(id).in([]byte(record)), "%q", record)
	}
}
