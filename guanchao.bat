@echo off
rem Installs Guanchao on first use, then starts it. Arguments are passed to the guanchao command.
setlocal
chcp 65001 >nul
set PYTHONIOENCODING=utf-8
if not exist "%~dp0scripts\windows_launcher.py" goto not_extracted
set "PYTHONPATH=%~dp0."
set CHECK_ARGUMENTS=-P -m scripts.windows_launcher --check-python

rem Select the first supported interpreter. Plain "py" would select the newest one, which may have no wheels.
set PYTHON="%~dp0.venv\Scripts\python.exe"
%PYTHON% %CHECK_ARGUMENTS% >nul 2>nul
if %errorlevel% equ 0 goto launch
set PYTHON=py -3.11
%PYTHON% %CHECK_ARGUMENTS% >nul 2>nul
if %errorlevel% equ 0 goto launch
set PYTHON=py -3.12
%PYTHON% %CHECK_ARGUMENTS% >nul 2>nul
if %errorlevel% equ 0 goto launch
set PYTHON=py -3.13
%PYTHON% %CHECK_ARGUMENTS% >nul 2>nul
if %errorlevel% equ 0 goto launch
set PYTHON=python
%PYTHON% %CHECK_ARGUMENTS% >nul 2>nul
if %errorlevel% equ 0 goto launch
type "%~dp0scripts\unsupported_python.txt"
goto failed

:launch
%PYTHON% -P -m scripts.windows_launcher %*
if %errorlevel% equ 0 exit /b 0

:failed
rem A double-click has no arguments, and its window would close before the message is read.
if "%~1"=="" pause
exit /b 1

:not_extracted
rem cmd.exe can garble non-ASCII command lines, so findstr prints the last line of this file unparsed.
findstr "^::" "%~f0"
echo Extract the whole archive first, then run guanchao.bat from the extracted directory.
goto failed
:: 请先把整个压缩包解压到一个文件夹，再双击其中的 guanchao.bat。
