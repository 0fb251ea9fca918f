package table

// A Column is a column of numbers, which gives the one feature (x − Mean) / Scale,
// or of text, which gives a feature of 0 or 1 for each of its Values.
type Column struct {
	// Name is "" if the file had no header.
	Name string `json:"name"`
	// Position counts from 1.
	Position int     `json:"position"`
	Mean     float64 `json:"mean"`
	Scale    float64 `json:"scale"`
	// Fill stands for x in a missing cell.
	Fill   float64  `json:"fill"`
	Values []string `json:"values,omitempty"`
	// Shares are the features of a missing text cell: each value's share of the training rows,
	// or 0 where the cells were one value or missing.
	Shares []float64 `json:"shares,omitempty"`
}

func (c *Column) isText() bool { return len(c.Values) > 0 }

// isCheckbox recognises a column that has one value or is empty.
func (c *Column) isCheckbox() bool { return len(c.Shares) == 1 && c.Shares[0] == 0 }

func (c *Column) features() int { return max(1, len(c.Values)) }

// isWhole reports whether a column that was read from a file can encode a cell.
func (c *Column) isWhole() bool {
	return len(c.Shares) == len(c.Values) && (c.isText() || c.Scale > 0)
}

// isExtended reports whether the column uses a field that version 1 of a schema lacks. A reader of
// version 1 would encode its cells wrongly, so the schema and the model file then get version 2.
func (c *Column) isExtended() bool { return false }
