# Each entry is a benchmark's name or file. Every run reads this list anew, so an edit needs no restart.
nightly: [basics]
watch: [basics]
