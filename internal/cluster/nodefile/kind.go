package nodefile

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/text"
)

var lineAndEnd = text.Pattern(`([^\r\n]*)(\r\n|\r|\n|$)`)

// SetKind records in a nodes file that the node at address is now a Python
// or a Go node. The other lines, comments, line ends and the encoding stay as they are.
func SetKind(files confine.Files, path, address string, python bool) error {
	if host, port, err := net.SplitHostPort(address); err == nil {
		host, _ = parseHost(host)
		address = net.JoinHostPort(host, port)
	}
	files.MaxFileBytes = min(files.MaxBytes(), maxBytes)
	file, err := files.Open(path)
	if err != nil {
		return err
	}
	contents, err := io.ReadAll(io.LimitReader(file, maxBytes))
	file.Close()
	if err != nil {
		return confine.PathError(path, err)
	}

	wide := text.WideEncoding(contents)
	if wide != nil {
		if contents, err = wide.NewDecoder().Bytes(contents); err != nil {
			return confine.PathError(path, err)
		}
	}
	if contents, err = withNodeKind(path, string(contents), address, python); err != nil {
		return err
	}
	if wide != nil {
		if contents, err = wide.NewEncoder().Bytes(contents); err != nil {
			return confine.PathError(path, err)
		}
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}

func withNodeKind(path, contents, address string, python bool) ([]byte, error) {
	if strings.HasPrefix(contents, "\x1f") {
		return nil, confine.PathError(path, errors.New("it is compressed; gunzip it so that it can be changed"))
	}
	entries, err := readNodeLines(strings.NewReader(contents), path, 0, true)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(l nodeLine) bool { return !strings.EqualFold(l.Address(), address) })
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s does not list the node %s", path, address)
	}
	nodes, err := distinctNodes(path, entries, true)
	if err != nil {
		return nil, err
	}
	if python && nodes[0].TLS {
		return nil, text.ErrorAt(path, nodes[0].Line, "the node is marked tls, which a Python node cannot use")
	}

	body := strings.TrimPrefix(contents, "\ufeff")
	changed := []byte(contents[:len(contents)-len(body)])
	for i, parts := range lineAndEnd().FindAllStringSubmatch(body, -1) {
		line := parts[1]
		if len(entries) > 0 && entries[0].Line == i+1 {
			_, comment := cutComment(line)
			line, entries = entries[0].spell(nodes[0].Load, python)+comment, entries[1:]
		}
		changed = append(append(changed, line...), parts[2]...)
	}
	return changed, nil
}

// spell writes the line in the form that the Python coordinator reads too.
func (l nodeLine) spell(load float64, python bool) string {
	kind := "go"
	if python {
		kind = "python"
	}
	cells := []string{l.Host, strconv.Itoa(l.Port), text.FormatNumber(load), kind}
	cells = append(cells, l.further[min(tlsCell, len(l.further)):]...)
	for i, cell := range cells {
		if strings.ContainsAny(cell, `,"`) {
			cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
	}
	return strings.Join(cells, ",")
}
