"""What defines the open data: sources, versions, checksums, licences and exclusions."""
