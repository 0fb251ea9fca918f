// Package jsonobject writes one JSON object whose keys come from several values.
package jsonobject

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Merge encodes values that are each an object or nil, and keeps the order of their keys.
func Merge(values ...any) ([]byte, error) {
	var members [][]byte
	for _, value := range values {
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		if encoded[0] == '{' && len(encoded) > len("{}") {
			members = append(members, encoded[1:len(encoded)-1])
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte{','})), nil
}
