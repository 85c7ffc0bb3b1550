"""Every change to a request. Each writes its data and its event in one transaction."""
