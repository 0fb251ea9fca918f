package reader

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A workbook is an xlsx file. The library reads its list of sheets, its styles and its shared strings.
// The cells are read by a [sheet], because the library's rows tell no date from a number unless they
// round both, and end without an error where a sheet is damaged.
type workbook struct {
	file    *packedFile
	archive *zip.Reader
	about   *excelize.File
	// from1904 says that days are counted as early versions for the Macintosh did.
	from1904 bool
	formats  map[int]numberFormat // by style
	notes    []string
}

func openWorkbook(ctx context.Context, source Source, hints Hints) (Rows, error) {
	file, err := openPacked(ctx, source, "workbook")
	if err != nil {
		return nil, err
	}
	book := &workbook{file: file, formats: map[int]numberFormat{}}
	var lines *sheetLines
	err = file.guard(func() (err error) {
		if err = book.open(); err == nil {
			lines, err = book.choose(source.Sheet)
		}
		return err
	})
	if err != nil {
		return nil, confine.PathError(source.Name, err)
	}
	return newSheetRows(ctx, lines, hints)
}

func (w *workbook) open() (err error) {
	if w.archive, err = zip.NewReader(w.file, w.file.Size()); err != nil {
		return err
	}
	if !slices.ContainsFunc(w.archive.File, func(part *zip.File) bool { return path.Base(partName(part)) == "workbook.xml" }) {
		return refuse("it is a zip archive, but no xlsx workbook; unpack it, or save it as xlsx or CSV")
	}
	var outline bytes.Buffer
	if err := w.writeOutline(&outline); err != nil {
		return err
	}
	// With these limits the library makes no temporary files, and so needs no closing.
	if w.about, err = excelize.OpenReader(&outline, excelize.Options{UnzipSizeLimit: math.MaxInt64, UnzipXMLSizeLimit: math.MaxInt64}); err != nil {
		return err
	}
	properties, err := w.about.GetWorkbookProps()
	w.from1904 = properties.Date1904 != nil && *properties.Date1904
	return err
}

func partName(part *zip.File) string { return strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/")) }

// writeOutline copies the parts that describe the workbook, since the library unpacks all that it is
// given. Each sheet becomes one cell, which holds the place of the real sheet in the archive.
func (w *workbook) writeOutline(to io.Writer) error {
	outline := zip.NewWriter(to)
	for place, part := range w.archive.File {
		name := partName(part)
		isSheet := path.Base(path.Dir(name)) == "worksheets"
		if !isSheet && !slices.Contains([]string{"[content_types].xml", ".rels", "workbook.xml", "workbook.xml.rels", "styles.xml", "sharedstrings.xml"}, path.Base(name)) {
			continue
		}
		copied, err := outline.CreateHeader(&zip.FileHeader{Name: part.Name})
		if err != nil {
			return err
		}
		contents := io.Reader(strings.NewReader(fmt.Sprintf(`<worksheet xmlns="%s"><sheetData><row r="1"><c r="A1"><v>%d</v></c></row></sheetData></worksheet>`, excelize.NameSpaceSpreadSheet.Value, place)))
		if !isSheet {
			if contents, err = w.unpack(part); err != nil {
				return err
			}
			if contents, err = w.weigh(contents); err != nil {
				return err
			}
		}
		if _, err := io.Copy(copied, contents); err != nil {
			return err
		}
	}
	return outline.Close()
}

// unpack trusts the size that a part declares, as the archive's reader holds it to that.
func (w *workbook) unpack(part *zip.File) (io.Reader, error) {
	if err := w.file.spend(int64(part.UncompressedSize64), 0); err != nil {
		return nil, err
	}
	return part.Open()
}

// weigh counts a part's tags against the limit, since the library makes a struct of each element.
func (w *workbook) weigh(part io.Reader) (io.Reader, error) {
	const bytesPerTag = 32
	contents, err := io.ReadAll(part)
	if err != nil {
		return nil, err
	}
	return bytes.NewReader(contents), w.file.spend(bytesPerTag*int64(bytes.Count(contents, []byte("<"))), 0)
}

// choose opens the wanted sheet, or else the first visible one that has two rows and two columns,
// which a cover seldom has, or else the first with any cells.
func (w *workbook) choose(wanted string) (*sheetLines, error) {
	names := w.about.GetSheetList()
	if wanted != "" {
		at := slices.IndexFunc(names, func(name string) bool { return text.Fold(name) == text.Fold(wanted) })
		if position, err := strconv.Atoi(wanted); at < 0 && err == nil {
			at = position - 1
		}
		if at < 0 || at >= len(names) {
			return nil, refuse("it has no sheet %q; --sheet can be %s", wanted, text.QuoteSome(names, 10))
		}
		return w.openSheet(names[at])
	}
	var chosen *sheetLines
	var at int
	for i, name := range names {
		if visible, _ := w.about.GetSheetVisible(name); !visible {
			continue
		}
		lines, err := w.openSheet(name)
		if err != nil {
			return nil, err
		}
		isTable := len(lines.ahead) > 1 && lines.end-lines.first > 1
		if isTable || chosen == nil && len(lines.ahead) > 0 {
			chosen, at = lines, i
		}
		if isTable {
			break
		}
	}
	if chosen == nil {
		return nil, refusal{ErrNoRows}
	}
	if len(names) > 1 {
		others := slices.Concat(names[:at], names[at+1:])
		w.notes = append(w.notes, fmt.Sprintf("%s: read the sheet %s; --sheet can choose %s", w.file.name, text.Quote(names[at]), text.QuoteSome(others, 10)))
	}
	return chosen, nil
}

func (w *workbook) openSheet(name string) (*sheetLines, error) {
	// This also makes the library read the shared strings.
	place, err := w.about.GetCellValue(name, "A1", excelize.Options{RawCellValue: true})
	if _, absent := errors.AsType[excelize.ErrSheetNotExist](err); absent && w.hasCharts() {
		return &sheetLines{sheet: &sheet{book: w}, ended: true}, nil
	} else if err != nil {
		return nil, err
	}
	at, err := strconv.Atoi(place)
	if err != nil {
		return nil, err
	}
	contents, err := w.unpack(w.archive.File[at])
	if err != nil {
		return nil, err
	}
	return newSheetLines(&sheet{book: w, contents: contents, tokens: xml.NewDecoder(contents)})
}

// hasCharts reports whether a sheet that has no cells may be a chart, and not a lost part.
func (w *workbook) hasCharts() bool {
	return slices.ContainsFunc(w.archive.File, func(part *zip.File) bool { return strings.Contains(partName(part), "chartsheets/") })
}

func (w *workbook) sharedString(index string) (string, error) {
	i, err := strconv.Atoi(index)
	if err != nil || w.about.SharedStrings == nil || i < 0 || i >= len(w.about.SharedStrings.SI) {
		return "", errors.New("a cell's text is missing")
	}
	return w.about.SharedStrings.SI[i].String(), nil
}

// A numberFormat is all that tells a date from a number in a workbook.
type numberFormat int

const (
	plainNumber numberFormat = iota
	dateOrTime
	timeOnly
)

func (w *workbook) formatOf(style int) (numberFormat, error) {
	format, known := w.formats[style]
	if known {
		return format, nil
	}
	described, err := w.about.GetStyle(style)
	switch {
	case err != nil && style != 0:
		return 0, err
	case err != nil: // A workbook needs no styles.
	case described.CustomNumFmt != nil:
		format = customFormat(*described.CustomNumFmt)
	case slices.Contains([]int{18, 19, 20, 21, 32, 33, 45, 47}, described.NumFmt):
		format = timeOnly
	case described.NumFmt >= 14 && described.NumFmt <= 36, described.NumFmt >= 50 && described.NumFmt <= 58, described.NumFmt >= 71 && described.NumFmt <= 81:
		format = dateOrTime
	}
	w.formats[style] = format
	return format, nil
}

// customFormat takes a duration, such as [h]:mm, for its number of days.
func customFormat(code string) numberFormat {
	parser, letters := nfp.NumberFormatParser(), ""
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeElapsedDateTimes:
				return plainNumber
			case nfp.TokenTypeDateTimes:
				letters += strings.ToLower(token.TValue)
			}
		}
	}
	switch {
	case strings.ContainsAny(letters, "hs") && !strings.ContainsAny(letters, "yd"):
		return timeOnly
	case strings.ContainsAny(letters, "ymd"):
		return dateOrTime
	}
	return plainNumber
}
