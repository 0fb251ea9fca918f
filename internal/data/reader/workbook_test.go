package reader

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

func zipOf(t testing.TB, parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, contents := range parts {
		part, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(part, contents)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.Bytes()
}

// bookOf makes a workbook round the XML of a sheet's rows. Style 1 is a date, and style 2 a number with a unit.
func bookOf(t testing.TB, rows string, shared ...string) []byte {
	const main, related = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`, "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	relations := func(id, kind, target string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="` + id + `" Type="` + related + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	return zipOf(t, map[string]string{
		"_rels/.rels":                relations("r0", "officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relations("r1", "worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":            `<workbook` + main + ` xmlns:r="` + related + `"><sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets></workbook>`,
		"xl/styles.xml": `<styleSheet` + main + `><numFmts><numFmt numFmtId="164" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml":     `<sst` + main + `><si><t>` + strings.Join(shared, "</t></si><si><t>") + `</t></si></sst>`,
		"xl/worksheets/sheet1.xml": `<worksheet` + main + `><sheetData>` + rows + `</sheetData></worksheet>`,
	})
}

const twoNames = `<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c></row>`

var storedCells = map[string]string{
	`<c><v>0.30000000000000004</v></c>`:                              "0.30000000000000004",
	`<c><v>1.1000000000000001</v></c>`:                               "1.1",
	`<c><v>9007199254740993</v></c>`:                                 "9007199254740993",
	`<c s="2"><v>2.56</v></c>`:                                       "2.56",
	`<c s="1"><v>59</v></c>`:                                         "1900-02-28",
	`<c s="1"><v>61.5</v></c>`:                                       "1900-03-01T12:00:00",
	`<c t="d"><v>2024-02-29T00:00:00.000Z</v></c>`:                   "2024-02-29",
	`<c><f>1/3</f><v>0.33333333333333331</v></c>`:                    "0.3333333333333333",
	`<c t="str"><f>""</f><v></v></c>`:                                "",
	`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`:                          "#DIV/0!",
	`<c t="b"><v>1</v></c>`:                                          "true",
	`<c t="s" s="1"><v>0</v></c>`:                                    "007",
	`<c t="str"><v>say "x, y"_x000D_` + "\n" + `and &lt;z</v></c>`:   "say \"x, y\"\nand <z",
	`<c t="inlineStr"><is><r><t>a </t></r><r><t>b</t></r></is></c>`:  "a b",
	`<c t="inlineStr"><is><t>東京</t><rPh><t>とうきょう</t></rPh></is></c>`: "東京",
}

func TestCellsAreSpelledAsInCSV(t *testing.T) {
	for stored, want := range storedCells {
		got := mustRead(t, sourceOf(bookOf(t, twoNames+`<row>`+stored+`<c><v>1</v></c></row><row><c><v>2</v></c><c><v>3</v></c></row>`, "007")))
		require.Equal(t, [][]string{{want, "1"}, {"2", "3"}}, got.rows, stored)
		require.Equal(t, []int{2, 3}, got.lines)
	}
}

func TestDatesInBothSystems(t *testing.T) {
	for _, name := range []string{"1900.xlsx", "1904.xlsx"} {
		require.Equal(t, [][]string{
			{"2024-02-29", "2024-02-29T12:30:15.25", "09:05:00", "1.5", "true"},
			{"1904-01-02", "1999-12-31T23:59:59", "00:00:00", "0.25", "false"},
		}, mustRead(t, sourceOf(sample(t, name))).rows, name)
	}
}

func TestAFormulaWithoutAValueIsRefused(t *testing.T) {
	source := sourceOf(sample(t, "1900.xlsx"))
	source.Sheet = "sums"
	requireRefused(t, source, "f: the formula in cell C1 has no saved value")
	zeros := mustRead(t, sourceOf(bookOf(t, twoNames+strings.Repeat(`<row><c><v>1</v></c><c><f>A2</f><v>0</v></c></row>`, 2))))
	require.Contains(t, zeros.notes, "every formula has the saved value 0")
}

func TestATypedNumberKeepsItsValueBesideTextWithCommas(t *testing.T) {
	rows, err := Open(t.Context(), sourceOf(bookOf(t, twoNames+`<row><c><v>1.234</v></c><c t="s"><v>0</v></c></row>`, "2,5")), Hints{})
	require.NoError(t, err)
	require.True(t, rows.Next())
	for column, want := range []float64{1.234, 2.5} {
		value, _ := rows.Number(column)
		require.Equal(t, want, value)
	}
}

func TestCellsMergedOverSeveralRowsGetANote(t *testing.T) {
	notesWith := func(merged string) string {
		rows := twoNames + strings.Repeat(`<row><c><v>1</v></c><c><v>2</v></c></row>`, 3)
		return mustRead(t, sourceOf(bookOf(t, rows+`<mergeCells><mergeCell ref="`+merged+`"/></mergeCells>`))).notes
	}
	require.Contains(t, notesWith("A2:A4"), "merged cells such as “A2:A4”")
	require.Empty(t, notesWith("A1:B1"))
}

func TestTheTableIsFoundAmongSheetsTitlesAndEmptyRows(t *testing.T) {
	book := excelize.NewFile()
	require.NoError(t, book.SetCellValue("Sheet1", "A1", "A cover"))
	for _, name := range []string{"Hidden", "Sales", "Costs"} {
		_, err := book.NewSheet(name)
		require.NoError(t, err)
		for place, row := range map[string][]any{"B2": {"Figures for May"}, "B4": {"size", "kind", "note"}, "B5": {1, name, "x"}, "B8": {2.5, "b"}} {
			require.NoError(t, book.SetSheetRow(name, place, &row))
		}
	}
	require.NoError(t, book.SetSheetVisible("Hidden", false))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)

	got := mustRead(t, sourceOf(file.Bytes()))
	require.Equal(t, contents{
		header: []string{"size", "kind", "note"}, rows: [][]string{{"1", "Sales", "x"}, {"2.5", "b", ""}}, lines: []int{5, 8},
		notes: "f: read the sheet “Sales”; --sheet can choose “Sheet1”, “Hidden”, “Costs”\n" +
			"f: skipped 1 title line above the table, from line 2: “Figures for May”\nf: skipped 2 rows with no data, from line 6",
	}, got)
	on := func(sheet string) Source {
		return Source{Reader: bytes.NewReader(file.Bytes()), Name: "f", Sheet: sheet}
	}
	require.Equal(t, "Costs", mustRead(t, on("costs")).rows[0][1])
	require.Equal(t, "Hidden", mustRead(t, on("2")).rows[0][1])
	requireRefused(t, on("5"), `it has no sheet "5"; --sheet can be “Sheet1”, “Hidden”, “Sales”, “Costs”`)
	requireRefused(t, sourceOf(bookOf(t, "")), "f: it has no rows")
}

func TestDamagedAndExpandingWorkbooksAreRefused(t *testing.T) {
	const damaged, expands = "f: the workbook is damaged or cut short", "f: it unpacks to over 100 times its size"
	const row = `<row><c><v>1</v></c><c><v>2</v></c></row>`
	whole := sample(t, "1900.xlsx")
	for _, test := range []struct {
		file  []byte
		cause string
	}{
		{whole[:len(whole)/2], damaged},
		{bookOf(t, strings.Repeat(row, 1100)+`<row><c><v>1</v`), damaged},
		{bookOf(t, row+`<row><c t="s"><v>7</v></c></row>`), damaged},
		{bookOf(t, row+`<row><c><v>one</v></c></row>`), damaged},
		{bookOf(t, row+`<row r="1"><c><v>1</v></c></row>`), damaged},
		{bookOf(t, row+`<row r="99999999999"><c><v>1</v></c></row>`), damaged},
		{bookOf(t, strings.Repeat(" ", 2*freeBytes)), expands},
		{bookOf(t, row, make([]string, freeBytes/100)...), expands},
		{bookOf(t, strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 100), strings.Repeat("x", 1<<20)), expands},
		{zipOf(t, map[string]string{"table.csv": "1,2\n"}), "it is a zip archive, but no xlsx workbook"},
		{[]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "in the old xls format or with a password"},
	} {
		requireModest(t, func() { requireRefused(t, sourceOf(test.file), test.cause) })
	}
}

func FuzzSheet(f *testing.F) {
	for stored := range storedCells {
		f.Add(twoNames + `<row r="3">` + stored + `<c r="C3"><v>1</v></c></row>`)
	}
	f.Fuzz(func(t *testing.T, rows string) { skim(t, bookOf(t, rows, "text")) })
}

func FuzzWorkbook(f *testing.F) {
	f.Add(sample(f, "1904.xlsx"))
	f.Fuzz(func(t *testing.T, file []byte) { requireModest(t, func() { skim(t, file) }) })
}
