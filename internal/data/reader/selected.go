package reader

import "slices"

// A Selection shows a file with other columns than it has.
type Selection struct {
	// Header names the columns, or is nil.
	Header []string
	// Places has each column's place in the file, or -1 for a column that is to be empty.
	Places []int
}

// selected gives no way to reach a cell of a column that its selection leaves out.
type selected struct {
	Rows
	Selection
	hasEmpty bool
	numbers  []float64
}

func (s Source) selectFrom(rows Rows) (Rows, error) {
	if s.Select == nil {
		return rows, nil
	}
	selection, err := s.Select(rows)
	if err != nil {
		return nil, err
	}
	return &selected{Rows: rows, Selection: selection, hasEmpty: slices.Contains(selection.Places, -1)}, nil
}

func (s *selected) Layout() Layout {
	layout := s.Rows.Layout()
	first := layout.FirstRows
	layout.Header, layout.Width, layout.Padded, layout.FirstRows = s.Header, len(s.Places), len(s.Places), nil
	for _, row := range first {
		cells := make([]string, len(s.Places))
		for column, place := range s.Places {
			if place >= 0 && place < len(row) {
				cells[column] = row[place]
			}
		}
		layout.FirstRows = append(layout.FirstRows, cells)
	}
	return layout
}

func (s *selected) Widen(int) {}

func (s *selected) Repeats(column int) int {
	if s.Places[column] < 0 || s.Rows.Repeats(s.Places[column]) < 0 {
		return -1
	}
	return slices.Index(s.Places, s.Rows.Repeats(s.Places[column]))
}

func (s *selected) Numbers() []float64 {
	numbers := s.Rows.Numbers()
	if numbers == nil || s.hasEmpty {
		return nil
	}
	s.numbers = s.numbers[:0]
	for _, place := range s.Places {
		s.numbers = append(s.numbers, numbers[place])
	}
	return s.numbers
}

func (s *selected) Number(column int) (float64, bool) {
	if s.Places[column] < 0 {
		return 0, false
	}
	return s.Rows.Number(s.Places[column])
}

func (s *selected) Text(column int) []byte {
	if s.Places[column] < 0 {
		return nil
	}
	return s.Rows.Text(s.Places[column])
}

func (s *selected) StoresNumbers(column int) bool {
	return s.Places[column] >= 0 && s.Rows.StoresNumbers(s.Places[column])
}
