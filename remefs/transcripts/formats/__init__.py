"""One module for each format of transcript. `remefs.transcripts.reading.FORMATS` lists them."""
