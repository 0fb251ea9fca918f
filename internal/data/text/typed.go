package text

import "fmt"

// NumbersLike reads the numbers among text cells that come from a file with no separator,
// as they would be read between commas. The sample settles what a doubtful mark means.
func NumbersLike(sample [][]byte) *Numbers {
	n := &Numbers{commaSeparated: true}
	for _, cell := range sample {
		n.Parse(cell)
	}
	n.settle()
	n.doubtful = [2]string{}
	return n
}

// Err says that the cells since the sample have put the reading of one in doubt.
func (n *Numbers) Err() error {
	if cell := n.contradicted(); cell != "" {
		return fmt.Errorf("points and commas are both in use by now, so %s has two readings; save the numbers without thousands marks", Quote(cell))
	}
	return nil
}

// CleanBytes is [Clean] without a copy: the result may point into cell.
func CleanBytes(cell []byte) []byte { return trim(toUTF8(cell)) }
