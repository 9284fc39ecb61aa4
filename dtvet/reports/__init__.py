"""What a project hands on besides its catalogue: PDF pages, HTML reports and the ExoFOP file."""
