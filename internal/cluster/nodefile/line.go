package nodefile

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

// A nodeLine is a line that names a node.
type nodeLine struct {
	Entry
	further []string // the cells after the port
}

func (l nodeLine) cell(i int) string {
	if i < len(l.further) {
		return l.further[i]
	}
	return ""
}

// The cells after the port.
const (
	loadCell = iota
	kindCell
	tlsCell
)

var endsInTLS = text.Pattern(`(?i)[,;|\t][ "]*tls[ "]*($|[,;|\t#])`)

// cutComment cuts a line before its comment. A # in a cell such as "rack #4" must not hide a TLS mark.
func cutComment(line string) (content, comment string) {
	content, comment, _ = strings.Cut(line, "#")
	if mark := endsInTLS().FindStringIndex(comment); mark != nil && strings.Trim(content, " \t\"") != "" {
		rest, _, _ := strings.Cut(comment[mark[0]:], "#")
		content += "#" + comment[:mark[0]] + rest
	}
	content = strings.TrimRight(content, " \t")
	return content, line[len(content):]
}

// nodeCells cuts a line into host, port and the rest. Each line has its own separator.
func nodeCells(line string) ([]string, error) {
	line, _ = cutComment(line)
	line = strings.TrimSpace(line)
	if line == "" || line == `"` || strings.HasPrefix(line, "sep=") {
		return nil, nil
	}
	separator := byte(',')
	if i := strings.IndexAny(line, ",;|\t"); i >= 0 {
		separator = line[i]
		if after := strings.TrimLeft(line[i:], " \t"); after != "" && strings.ContainsAny(after[:1], ",;") {
			separator = after[0]
		}
	}
	if first, _, _ := strings.Cut(line, string(separator)); strings.Contains(first, `" `) && strings.Count(first, `"`) > 2 {
		separator = ' '
	}
	raw, err := text.Split(nil, []byte(line), separator)
	if err != nil {
		return nil, err
	}
	// A spreadsheet quotes a whole line that it holds in one cell.
	if len(raw) == 1 && line[0] == '"' && strings.ContainsAny(string(raw[0]), ",;") && !strings.Contains(string(raw[0]), `"`) {
		return nodeCells(string(raw[0]))
	}

	cells := strings.Fields(string(raw[0]))
	if len(cells) == 0 {
		cells = []string{""}
	}
	if host, port, err := net.SplitHostPort(cells[0]); err == nil {
		cells = slices.Replace(cells, 0, 1, host, port)
	}
	for _, cell := range raw[1:] {
		cells = append(cells, string(cell))
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, nil
}

var (
	hostHeading = text.Pattern(`(?i)^[ _/a-z]*(host|ip|addr|node|server|machine|name|worker)[ _/a-z]*$`)
	portHeading = text.Pattern(`(?i)^port[ _a-z]*$`)
)

func isNodesHeader(cells []string) bool {
	return len(cells) > 1 && hostHeading().MatchString(cells[0]) && slices.ContainsFunc(cells[1:], portHeading().MatchString) &&
		!slices.ContainsFunc(cells, text.IsNumber)
}

var hostName = text.Pattern(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}$`)

// parseHost admits nothing that a shell or ssh could take for more than a name.
func parseHost(cell string) (string, bool) {
	if address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(cell, "["), "]")); err == nil {
		return address.String(), address.Zone() == "" || hostName().MatchString(address.Zone())
	}
	return cell, hostName().MatchString(cell)
}

func (l *nodeLine) parse(cells []string, strict bool) error {
	host, ok := parseHost(cells[0])
	if !ok {
		return fmt.Errorf("%s is not a host name or an IP address", text.Quote(cells[0]))
	}
	if host == "Total" || host == "TOTAL" {
		return fmt.Errorf("%s looks like a spreadsheet's sum; remove the line, or write the host's name in lower case", text.Quote(host))
	}
	if len(cells) < 2 || cells[1] == "" {
		return fmt.Errorf("%s has no port; write host,port", text.Quote(cells[0]))
	}
	port, ok := text.Whole(cells[1])
	if !ok || port < 1 || port > 65535 {
		return fmt.Errorf("the port %s is not a number from 1 to 65535", text.Quote(cells[1]))
	}
	l.Host, l.Port, l.further = host, port, cells[2:]

	err := l.parseLoadAndKind()
	if err := l.parseTLS(err == nil); err != nil || !strict {
		return err
	}
	if err == nil && l.Python && l.TLS {
		return errors.New("a Python node cannot use TLS")
	}
	return err
}

func (l *nodeLine) parseLoadAndKind() error {
	kind := strings.ToLower(l.cell(kindCell))
	l.Python = kind == "python"
	if cell := l.cell(loadCell); cell != "" {
		load, ok := new(text.Numbers).Parse([]byte(cell))
		if !ok || load < 0 || load > 1 {
			return fmt.Errorf("the load %s in column 3 is not a number from 0 to 1", text.Quote(cell))
		}
		l.Load = load
	}
	if kind != "" && kind != "go" && !l.Python {
		return fmt.Errorf("the kind %s in column 4 is neither go nor python", text.Quote(l.cell(kindCell)))
	}
	return nil
}

var likeTLS = text.Pattern(`(?i)(^|[^a-z])(m?[tls]{3,4}|t[a-z]s|tl[a-z]?|https|secure|encrypt(ed)?)(v?[0-9.]+)?($|[^a-z])|tls`)

// parseTLS takes the mark from any column, since a misplaced one still says what the
// user wants. ours says that the columns so far are gaggle's, so the fifth is too.
func (l *nodeLine) parseTLS(ours bool) error {
	l.TLS = slices.ContainsFunc(l.further, func(cell string) bool { return strings.EqualFold(cell, "tls") })
	for i, cell := range l.further {
		if !l.TLS && (likeTLS().MatchString(cell) || ours && i == tlsCell && cell != "") {
			return fmt.Errorf("%s in column %d may be meant as the TLS mark; write tls, or leave it empty for plain text", text.Quote(cell), i+3)
		}
	}
	return nil
}
